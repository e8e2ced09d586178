"""How much of a Spark stage its largest task gets, when one item is in half of all events and in every list.

Usage: python benchmarks/spark_skew.py
"""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measuring import cost, print_table

EVENTS = 200_000
LOG = f"""
    select i // 10 as session_id, i // 30 as user_id, 1700000000 + i as timestamp,
        if(i % 5 = 4, 'click', 'view') as action, if(i % 2 = 0, 0, 1 + i % 5000) as item_id,
        if(i % 5 = 4, list_distinct([item_id, 0]), null) as shown
    from range({EVENTS}) as events (i)
"""
# At this size Spark would otherwise merge the small tasks, and so hide what a large log would do.
SETTINGS = {
    "sql.adaptive.coalescePartitions.enabled": "false",
    "eventLog.enabled": "true",
    "eventLog.compress": "false",
}
SHARES = f"""
    with tasks as (
        select json->>'Stage ID' as stage,
            (json->'Task Metrics'->'Shuffle Read Metrics'->>'Total Records Read')::bigint as rows
        from read_ndjson_objects(?) where (json->>'Event') = 'SparkListenerTaskEnd'
    ),
    stages as (select max(rows) / sum(rows) as share from tasks group by stage having sum(rows) > {EVENTS // 4})
    select count(*), round(median(share), 3), round(max(share), 3) from stages
"""

if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        duckdb.execute(f"copy ({LOG}) to ?", [str(folder / "log.parquet")])
        cost("sessrec", "init", "ws", "log.parquet", cwd=folder)
        options = " ".join(f"--conf spark.{key}={value}" for key, value in (SETTINGS | {"eventLog.dir": name}).items())
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"{options} pyspark-shell"
        cost("dbt", "run", "--target", "spark", cwd=folder / "ws")
        shares = duckdb.execute(SHARES, [f"{name}/eventlog*/events*"]).fetchall()
    print_table(["Large stages, of 16 tasks each", "Largest task's share: median", "The worst"], shares)
