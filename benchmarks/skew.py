"""Shows that one huge session, or one item in every list, costs no more than its rows.

Usage: python benchmarks/skew.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import cost, print_table

from sessrec.database import connect

# SQL for a row's session, and for the first item of its list. Every fifth event is a click on a list of 25.
SHAPES = {
    "sessions of 10 events": ("i // 10", "i % 5000"),
    "one session": ("0", "i % 5000"),
    "one item in every list": ("i // 10", "0"),
}


def measure(session: str, first_item: str, events: int) -> str:
    with TemporaryDirectory() as name:
        folder = Path(name)
        query = f"""
            select {session} as session_id, ({session}) // 3 as user_id, 1700000000 + i as timestamp,
                if(i % 5 = 4, 'click', 'view') as action, {first_item} as item_id,
                if(i % 5 = 4, list_concat([item_id], range(5000 + i % 997, 5024 + i % 997)), null) as shown
            from range({events}) as events (i)
        """
        with connect() as db:
            db.sql(query).write_parquet(str(folder / "log.parquet"))
        cost("sessrec", "init", ".", "log.parquet", cwd=folder)
        build = cost("dbt", "run", cwd=folder)
        read = cost("sessrec", "sql", "select sum(hash(slots)) from subsession_candidates as slots", cwd=folder)
        return f"{build}; {read}"


if __name__ == "__main__":
    sizes = (100_000, 1_000_000)
    rows = [[name, *(measure(*shape, size) for size in sizes)] for name, shape in SHAPES.items()]
    print_table(["`dbt run`; reading the candidates", *(f"{size:,} events" for size in sizes)], rows)
