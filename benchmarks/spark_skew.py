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
        select json->>'Stage ID' as stage, epoch_ms((json->'Task Info'->>'Launch Time')::bigint) as began,
            (json->'Task Metrics'->'Shuffle Read Metrics'->>'Total Records Read')::bigint as rows
        from read_ndjson_objects(?) where (json->>'Event') = 'SparkListenerTaskEnd'
    ),
    stages as (
        select min(began) as began, max(rows) / sum(rows) as share
        from tasks group by stage having sum(rows) > {EVENTS // 4}
    ),
    models as (
        select split_part(unique_id, '.', 3) as model, timing[1].started_at::timestamp as began
        from (select unnest(results, max_depth := 2) from read_json(?))
    )
    select model, count(*), round(max(share), 2)
    from stages asof join models using (began) group by model order by 3 desc
"""

if __name__ == "__main__":
    with TemporaryDirectory() as name:
        folder = Path(name)
        duckdb.execute(f"copy ({LOG}) to ?", [str(folder / "log.parquet")])
        cost("sessrec", "init", "ws", "log.parquet", cwd=folder)
        options = " ".join(f"--conf spark.{key}={value}" for key, value in (SETTINGS | {"eventLog.dir": name}).items())
        os.environ["PYSPARK_SUBMIT_ARGS"] = f"{options} pyspark-shell"
        cost("dbt", "run", "--target", "spark", cwd=folder / "ws")
        shares = duckdb.execute(SHARES, [f"{name}/eventlog*/events*", f"{name}/ws/target/run_results.json"]).fetchall()
    print_table(["Model", "Large stages", "The most of one that a task gets, of 16 tasks"], shares)
