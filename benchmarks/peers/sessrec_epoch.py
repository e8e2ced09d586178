"""One epoch and one evaluation of a neural model, apart from the rest of `train`. Usage: DATA MODEL [KEY=VALUE...]"""

from typing import Any

import pandas as pd
from entry import CHOICES, DATA, clock, hand_in

import sessrec
from models_py.core.recommender import Wanted
from sessrec.database import scratch_folder
from sessrec.next_item import task
from sessrec.training import plan
from sessrec.workspace import Workspace

name, *pairs = CHOICES
sessrec.init("ws", f"{DATA}/train.parquet", test=f"{DATA}/test.parquet")
sessrec.build("ws")
home = Workspace.find("ws")
with scratch_folder() as scratch:
    with home.connect() as db:
        job = plan(db, home, None, name, dict(pair.split("=") for pair in pairs) | {"epochs": 1}, 0, scratch)
        vocabulary, sessions, _ = task._copy_cases(db, job, "split", "_split != 'test'")
    is_test = sessions.cases["_split"] == "test"
    train = sessions.examples(sessions.cases[~is_test])
    model: Any = job.kind(job.config, vocabulary.catalogue, 0)
    started = clock()
    model.fit(train, train[:1], train[:0])
    file = scratch / "top.parquet"
    hand_in(
        lambda: pd.read_parquet(task._write({name: model}, sessions, sessions.cases[is_test], Wanted(20), file)),
        epochs=1,
        epoch_seconds=clock() - started,
    )
