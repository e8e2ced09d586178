"""SQL over the feature tables and the runs."""

import json
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from sessrec.database import Connection, literal, parquet
from sessrec.errors import SessrecError
from sessrec.output import check_target, write
from sessrec.run import list_runs
from sessrec.tuning.study import read_trials
from sessrec.workspace import Location, Workspace

READING = (duckdb.StatementType.SELECT, duckdb.StatementType.EXPLAIN)
RUNS = pa.schema(
    dict.fromkeys(["run", "name", "model", "table_name", "config", "device"], pa.string())
    | {
        "created": pa.timestamp("us"),
        "seed": pa.int64(),
        "is_refit": pa.bool_(),
        "sees_future": pa.bool_(),
        "seconds": pa.float64(),
    }
)
TRIALS = pa.schema(
    {"study": pa.string(), "number": pa.int64(), "phase": pa.string(), "state": pa.string(), "score": pa.float64()}
    | {
        "settings": pa.string(),
        "seed": pa.int64(),
        "seconds": pa.float64(),
        "elapsed": pa.float64(),
        "error": pa.string(),
    }
)
METRICS = pa.schema(dict.fromkeys(["run", "split", "metric"], pa.string()) | {"value": pa.float64()})


def sql(
    statement: str, *, output: str | Path | None = None, limit: int | None = None, workspace: Location = None
) -> pd.DataFrame:
    """The statement's rows, or with `output` nothing but that file. The database is held for this statement only."""
    if output is not None:
        check_target(Path(output))
    home = Workspace.find(workspace)
    try:
        writes = any(each.type not in READING for each in duckdb.extract_statements(statement))
    except duckdb.Error as error:
        raise SessrecError(str(error)) from error
    with home.connect(write=writes) as db:
        if "trials" in statement.lower() or "show" in statement.lower():
            _add_trials(db, home)
        if "run" in statement.lower() or "show" in statement.lower():
            _add_runs(db, home)
        rows: duckdb.DuckDBPyRelation | None = db.sql(statement)
        if rows is None:
            return pd.DataFrame()
        if output is not None:
            write(db, rows, Path(output))
            return pd.DataFrame()
        result: pd.DataFrame = (rows if limit is None else rows.limit(limit)).df()
        return result


def _add_trials(db: Connection, home: Workspace) -> None:
    rows = [
        trial.model_dump() | {"study": file.parent.name, "settings": json.dumps(trial.settings)}
        for file in sorted(home.studies.glob("*/study.json"))
        for trial in read_trials(file.parent)
    ]
    if not db.sql("from information_schema.tables where lower(table_name) = 'trials'").fetchall():  # the user's own
        db.register("trials", pa.Table.from_pylist(rows, TRIALS))


def _add_runs(db: Connection, home: Workspace) -> None:
    runs = list_runs(home)
    rows = [
        run.model_dump() | {"run": run.id, "table_name": run.table, "config": json.dumps(run.config)} for run in runs
    ]
    db.register("runs", pa.Table.from_pylist(rows, RUNS))
    metrics = [
        {"run": run.id, "split": split, "metric": metric, "value": value}
        for run in runs
        for split, values in run.metrics.items()
        for metric, value in values.items()
    ]
    db.register("run_metrics", pa.Table.from_pylist(metrics, METRICS))
    kept = [
        f"select {literal(run.id)} as run, * from {parquet(run.predictions)}"
        for run in runs
        if run.predictions.exists()
    ]
    if kept:
        db.execute(f"create temp view run_predictions as {' union all by name '.join(kept)}")
