"""sessrec from the raw files, baselines and validation included. Usage: DATA MODEL [KEY=VALUE...]"""

import pandas as pd
from entry import CHOICES, DATA, hand_in

import sessrec

model, *pairs = CHOICES
sessrec.init("ws", f"{DATA}/train.parquet", test=f"{DATA}/test.parquet")
sessrec.build("ws")
run = sessrec.train(model=model, settings=dict(pair.split("=") for pair in pairs), workspace="ws")
epochs = [entry for entry in run.history if "epoch" in entry]
hand_in(
    lambda: pd.read_parquet(
        run.predictions, columns=["session_id", "step", "rank", "item_id"], filters=[("model", "=", model)]
    ),
    epochs=len(epochs),
)
