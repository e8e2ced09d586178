"""The models that end in each slot's item totals. It leaves Feast's inputs beside it. Usage: LOG"""

import sys
from pathlib import Path
from subprocess import run

from entry import DATA, clock, hand_in

import sessrec


def build(selection: str) -> float:
    started = clock()
    run([Path(sys.executable).with_name("dbt"), "run", "--full-refresh", "--select", selection], cwd="ws", check=True)
    return clock() - started


with Path(DATA).open() as log:  # the mapping needs only a sample, and the build must start from nothing
    Path("sample.csv").write_text("".join(log.readlines(1_000_000)))
sessrec.init("ws", "sample.csv")
settings = Path("ws/dbt_project.yml")
settings.write_text(settings.read_text().replace(str(Path("sample.csv").resolve()), DATA))
Path("ws/sessrec.duckdb").unlink()
seconds, join_seconds = build("+int_slot_history"), build("int_slot_history")
totals = "select sum(views) as views, sum(clicks) as clicks from int_slot_history"
hand_in(lambda: sessrec.sql(totals, workspace="ws"), seconds=seconds, join_seconds=join_seconds)
item, until = "(item_key >> 1)::bigint as item", "history_until - interval '1ms' as event_timestamp"
for name, query in {
    "slots": f"list_key::varchar as list, position, {item}, {until} from stg_slots",
    "views": f"distinct {item}, known_at, views from item_view_history",
    "touches": f"distinct {item}, known_at, clicks, interactions, dwell_us from item_touch_history",
}.items():
    sessrec.sql(f"select {query}", output=f"{name}.parquet", workspace="ws")
