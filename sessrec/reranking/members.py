"""Runs as features: the scores of earlier runs, for a model such as `blend` that combines them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from models_py import Batch, Feature, Reranker
from models_py.core.data import Floats
from sessrec.database import connect, literal, parquet
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage
from sessrec.reranking.batching import SnapshotCases
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.snapshot import PARQUET, Snapshot
from sessrec.run import Run, find_run, list_runs
from sessrec.workspace import Workspace


def find_members(home: Workspace, names: Sequence[str], lineage: Lineage) -> list[Run]:
    """The named runs, or else the latest of each model that learns. All must have this build's cases and split."""

    def fits(run: Run) -> bool:
        return run.lineage == lineage and not run.is_refit and not run.members and not run.sees_future

    latest = {run.model: run for run in list_runs(home) if not names and run.gives_probabilities and fits(run)}
    members = list({run.id: run for run in [find_run(home, name) for name in names] or latest.values()}.values())
    for run in members:
        if not fits(run):
            raise SessrecError(
                f"Run {run.id} cannot be combined: "
                "it is refitted, a blend, not causal, or from another table or build. "
                "Train it again."
            )
    if len(members) < 2:
        raise SessrecError("There must be two runs to combine. Train them, and name them with: --set runs=FIRST,SECOND")
    return members


def score_features(members: Sequence[Run]) -> list[Feature]:
    return [Feature(part="candidates", name=run.id, kind="number", group="runs") for run in members]


def table_features(runs: Sequence[Run]) -> list[Feature]:
    """What has to be read from the tables for these runs to score."""
    scorers = [scorer for run in runs for scorer in run.members or [run]]
    return list({(each.part, each.name): each for run in scorers for each in run.encoders(Encoders).features}.values())


def member_scores(model: Reranker[Any], batch: Batch) -> Floats:
    """One for each slot, end to end."""
    scores = np.asarray(model.score(batch), np.float32)[batch.candidates.mask]
    return np.log(scores + np.float32(1e-9)) if model.gives_probabilities else scores


def add_scores(snapshot: Snapshot, members: Sequence[Run]) -> None:
    if not members:
        return
    everything = range(max(span.stop for span in snapshot.splits.values()))
    files = [snapshot.folder / f"member-{number}.parquet" for number in range(len(members))]
    for run, file in zip(members, files, strict=True):
        encoders = run.encoders(Encoders)
        model = run.load_model(encoders.model_schema)
        with pq.ParquetWriter(file, pa.schema({run.id: pa.float32()})) as writer:
            for batch, _ in SnapshotCases(snapshot, encoders, everything).batches(512):
                writer.write_table(pa.table({run.id: member_scores(model, batch)}))
    wider = snapshot.folder / "wider.parquet"
    with connect(gigabytes=2) as db:
        joined = " positional join ".join([snapshot.table("candidates"), *map(parquet, files)])
        db.execute(f"copy (from {joined} order by _case, _place) to {literal(wider)} {PARQUET}")
    first, *others = snapshot.files("candidates")
    for file in others:
        file.unlink()
    wider.replace(first)
