"""LightGBM's lambdarank with its defaults on the thesis's features, beside sessrec's default. Usage: LOG"""

import lightgbm as lgb
import pandas as pd
from entry import DATA, clock, hand_in

import sessrec

CASES = "earlier_clicks, steps_since_click, total_steps, session_seconds, list_length, columns('^(device|platform)$')"
SLOTS = "position, price, columns('^(local|global)_(views|clicks|interactions|dwell_seconds)$')"
sessrec.init("ws", DATA)
sessrec.build("ws")

started = clock()
run = sessrec.train(workspace="ws")
ours = pd.read_parquet(
    run.predictions, columns=["session_id", "step", "rank", "item_id"], filters=[("model", "=", run.model)]
)
hand_in(lambda: ours, seconds=clock() - started)

started = clock()
query = f"""
    select split, subsession_key, session_id, step, item_id, is_clicked::int as label, {CASES}, {SLOTS}
    from subsessions join subsession_candidates using (subsession_key) order by subsession_key, position
"""
rows = sessrec.sql(query, workspace="ws")
features = rows.iloc[:, 6:].apply(lambda values: values.astype("category") if values.dtype == "str" else values)
train, validation = (
    lgb.Dataset(features.loc[part.index], part["label"], group=part.groupby("subsession_key").size())
    for part in (rows[rows["split"] == split] for split in ("train", "validation"))
)
settings = {"objective": "lambdarank", "eval_at": 25, "early_stopping_round": 30, "verbose": -1}
trees = lgb.train(settings, train, 600, [validation])
test = rows[rows["split"] == "test"]
test = test.assign(score=trees.predict(features.loc[test.index]))
test["rank"] = test.groupby("subsession_key")["score"].rank(method="first", ascending=False).astype(int)
hand_in(lambda: test[["session_id", "step", "rank", "item_id"]], seconds=clock() - started)
