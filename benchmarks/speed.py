"""Time and memory of each command, beside DuckDB loading the same CSV.

Usage: python benchmarks/speed.py TO_PREDICT.csv LOG.csv...
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import cost, print_table

LOAD = "import duckdb, sys; duckdb.connect('load.duckdb').execute('create table log as from read_csv(?)', sys.argv[1:])"
READ = "select count(*), sum(local_views + global_clicks) from subsession_candidates"


def measure(log: Path, to_predict: Path) -> dict[str, object]:
    with TemporaryDirectory() as name:
        folder, workspace = Path(name), Path(name) / "ws"
        start = cost("sessrec", "init", workspace, log, cwd=folder)
        (workspace / "sessrec.duckdb").unlink()  # so that the build starts from nothing
        load = cost("python", "-c", LOAD, log, cwd=folder)
        build = cost("dbt", "run", cwd=workspace)
        return {
            "DuckDB loading the CSV into a table": load,
            "`dbt run`": build,
            "`dbt run` over the load": f"{build.seconds / load.seconds:.1f} times",
            "`sessrec --help`": cost("sessrec", "--help", cwd=folder),
            "`sessrec init`": start,
            "`sessrec sql`, summing counters over all candidates": cost("sessrec", "sql", READ, cwd=workspace),
            "`sessrec train`": cost("sessrec", "train", cwd=workspace),
            "`sessrec evaluate`": cost("sessrec", "evaluate", cwd=workspace),
            "`sessrec predict`": cost("sessrec", "predict", to_predict, "-o", "out.csv", cwd=workspace),
            "`sessrec check`": cost("sessrec", "check", cwd=workspace),
        }


if __name__ == "__main__":
    to_predict, *logs = (Path(argument).resolve() for argument in sys.argv[1:])
    results = [measure(log, to_predict) for log in logs]
    print_table(
        ["", *(log.name for log in logs)], ([name, *(result[name] for result in results)] for name in results[0])
    )
