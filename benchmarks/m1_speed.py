"""Training speed of `m1` beside the same network in plain Keras: `fit` on arrays that are padded to 25 steps.

Usage: python benchmarks/m1_speed.py WORKSPACE
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from measuring import print_table

from sessrec.database import scratch_folder
from sessrec.reranking.batching import SnapshotCases
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.features import choose_features, find_features
from sessrec.reranking.snapshot import Snapshot
from sessrec.training import plan, workspace_for

CASES = 2048


def speed(epoch: Callable[[], object]) -> float:
    epoch()  # traces the step
    started = time.perf_counter()
    epoch()
    return CASES / (time.perf_counter() - started)


def main(workspace: str) -> None:
    home = workspace_for("m1", workspace)
    with scratch_folder() as scratch:
        with home.connect() as db:
            job: Any = plan(db, home, None, "m1", {"epochs": 1}, 0, scratch)
            features = choose_features(find_features(db, job.lineage, job.table), job.config, job.kind.parts)
            (snapshot := Snapshot(scratch)).write(db, job.lineage, job.table, features)
        encoders = Encoders.fit(snapshot, features, snapshot.splits["train"])
        cases = SnapshotCases(snapshot, encoders, range(CASES))
        model, plain = (job.kind(job.config, encoders.model_schema, 0) for _ in range(2))
        [whole] = cases.batches(CASES)
        inputs, targets = plain._example(*whole, np.ones(encoders.longest_list))
        theirs = speed(lambda: plain.network.fit(inputs, targets, batch_size=job.config.batch_size, verbose=0))
        ours = speed(lambda: model.fit(cases, None))
    print_table(
        ["Device", "Plain Keras", "sessrec", "Ratio"],
        [[model.device, f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.2f}"]],
    )


if __name__ == "__main__":
    main(sys.argv[1])
