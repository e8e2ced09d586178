"""`dbt run` on a large log in trivago's columns, beside DuckDB loading the same CSV."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measuring import cost, print_table, workspace_over

LOAD = "import duckdb, sys; duckdb.connect('load.duckdb').execute('create table log as from read_csv(?)', sys.argv[1:])"


def whole(log: Path, folder: Path) -> Iterator[list[object]]:
    load = cost("python", "-c", LOAD, log, cwd=folder)
    (folder / "load.duckdb").unlink()
    yield ["DuckDB loading the CSV into a table on disk", load]
    workspace_over(str(log), log, folder / "ws")
    build = cost("dbt", "run", cwd=folder / "ws")
    yield ["`dbt run`", f"{build}: {build.seconds / load.seconds:.1f} times the load"]
    yield ["`dbt run` with nothing new", cost("dbt", "run", cwd=folder / "ws")]
    yield ["the database", f"{(folder / 'ws' / 'sessrec.duckdb').stat().st_size / 1e9:.1f} GB"]


def update(log: Path, folder: Path) -> Iterator[list[object]]:
    rows = duckdb.read_csv(log, all_varchar=True)
    [(cut,)] = rows.aggregate("quantile_disc(timestamp::bigint, 0.99)").fetchall()
    rows.filter(f"timestamp::bigint <= {cut}").write_csv(str(folder / "1.csv"))
    workspace_over(str(folder / "*.csv"), log, folder / "ws")
    build = cost("dbt", "run", cwd=folder / "ws")
    yield ["`dbt run` on the first 99% by time", build]
    rows.filter(f"timestamp::bigint > {cut}").write_csv(str(folder / "2.csv"))
    added = cost("dbt", "run", cwd=folder / "ws")
    yield ["then adding the last 1%", f"{added}: {added.seconds / build.seconds:.0%} of that build"]


def limited(log: Path, folder: Path) -> Iterator[list[object]]:
    workspace_over(str(log), log, folder / "ws")
    os.environ["SESSREC_MEMORY_LIMIT"] = "2GB"
    yield ["`dbt run` with `SESSREC_MEMORY_LIMIT=2GB`", cost("dbt", "run", cwd=folder / "ws")]
    del os.environ["SESSREC_MEMORY_LIMIT"]


def measure(log: Path, parts: list[str]) -> Iterator[list[object]]:
    for part in (part for part in (whole, update, limited) if part.__name__ in parts):
        with TemporaryDirectory() as folder:
            yield from part(log, Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--only", nargs="+", default=["whole", "update", "limited"])
    given = parser.parse_args()
    print_table(["", given.log.name], measure(given.log.resolve(), given.only))
