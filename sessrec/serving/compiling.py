"""Folds a run's session models into one statement that reads no table.

DuckDB keeps the plan of such a statement, and planning is two thirds of the work for one request. So the request
comes in through a function, and what the macros of as_of.sql wrote becomes a `Lookup`. History that is read in any
other way stays a table: the answer is the same, and slower.
"""

import re
from collections.abc import Mapping

from pydantic import BaseModel

from sessrec.database import Connection, column_types, identifier
from sessrec.lineage import tables_in
from sessrec.replay import CUTOFFS, select_cutoffs
from sessrec.run import Run
from sessrec.serving.lookups import Lookup

READS_HISTORY = re.compile(
    r"""(?P<name>\w+)\ as\ \(\s*(?:
        select\ \*\ from\ "(?P<whole>\w+)"
        | select\ history\.\*\ from\ "(?P<table>\w+)"\ as\ history
          \s+semi\ join\ (?P<rows>"?\w+"?)\ as\ (?P<alias>\w+)
          \ on\ history\.(?P<key>\w+)\ =\ (?P=alias)\.(?P<theirs>\w+)
    )\s*\)""",
    re.VERBOSE,
)
AS_OF = r"asof left join {0} on(?P<keys>(?: \w+\.\w+ = {0}\.\w+ and)*) (?P<until>(?P<cases>\w+)\.\w+) > {0}\.known_at\b"
ENDS_JOIN = r"(?=\s*(?:\)|$|asof |left |inner |where |window |group |order ))"
ASKED = "+"  # ends the `_file` of the rows that hold the list to rank; the rest of it numbers the request
# A list comes after its request's events, whichever clock is ahead.
LIST_LAST = f"""
    select * replace (if(
        ends_with(file_name, '{ASKED}') and event_time is not null,
        max(event_time) over (partition by rtrim(file_name, '{ASKED}')),
        event_time
    ) as event_time)
"""


class Statement(BaseModel):
    """It gives one row, with a list of rows for each output."""

    sql: str
    inputs: dict[str, dict[str, str]]  # the types of each one's columns
    lookups: list[Lookup]
    tables: list[str]


def fold(
    db: Connection,
    run: Run,
    outputs: Mapping[str, str],
    inputs: dict[str, dict[str, str]],
    extra: Mapping[str, str],
) -> Statement:
    """`outputs` are queries. They, and the `extra` models, may read the run's models and the `inputs`."""
    models = {name: model.code for name, model in run.lineage.items() if model.code and not model.is_history}
    models |= {name: select_cutoffs(run.cutoffs) for name in CUTOFFS if name in run.lineage}
    # The log's check weighs all rows together. A request is judged by its own rejected rows.
    models["stg_row_check"] = "select true as is_usable"
    if run.task == "reranking":
        models["stg_rows"] = f"{LIST_LAST} from (\n{models['stg_rows']}\n)"
    models |= extra
    models |= {name: f"select unnest(_row) from (select unnest(_input{name}(0)) as _row)" for name in inputs}
    history = {name for name, model in run.lineage.items() if model.is_history and name not in models}
    stored = {name.lower() for (name,) in db.sql("select table_name from information_schema.tables").fetchall()}
    folded: dict[str, str] = {}
    lookups: dict[str, Lookup] = {}
    tables: set[str] = set()

    def include(query: str, own_name: str | None) -> None:
        for name in tables_in(db, query):
            if name in folded or name == own_name or _defines(query, name):
                continue
            if name in models:
                code = _with_lookups(db, models[name], history, lookups)
                include(code, name)
                folded[name] = code
            elif name in stored:
                tables.add(name)

    for query in outputs.values():
        include(query, None)
    steps = ",\n".join(f"{identifier(name)} as (\n{code}\n)" for name, code in folded.items())
    lists = ", ".join(f"(select list(_output) from ({query}) as _output) as {name}" for name, query in outputs.items())
    return Statement(sql=f"with {steps}\nselect {lists}", inputs=inputs, lookups=[*lookups.values()], tables=[*tables])


def _with_lookups(db: Connection, code: str, history: set[str], lookups: dict[str, Lookup]) -> str:
    for found in list(READS_HISTORY.finditer(code)):
        name, table = found["name"], found["whole"] or found["table"]
        if table not in history:
            continue
        if len(re.findall(rf"(?i)\b{name}\b", code)) == 1:
            code = code.replace(found.group(), f"{name} as (select 1)")  # nothing reads it
            continue
        types = column_types(db, identifier(table))
        join = re.search(AS_OF.format(name) + ENDS_JOIN, code)
        pairs = {key: own for own, key in re.findall(r"(\w+\.\w+) = \w+\.(\w+)", join["keys"])} if join else {}
        is_only_use = len(re.findall(rf"(?i)\b(?:from|join)\s+{name}\b", code)) == 1
        if join and is_only_use and _defines(code, join["cases"]) and (found["whole"] or found["key"] in pairs):
            lookup = Lookup(table=table, keys=tuple(pairs), is_as_of=True, types=types)
            code = code.replace(found.group(), f"{name} as (select 1)").replace(join.group(), f"""
                left join (
                    select _until, unnest(_row) from (
                        select _until, {lookup.name}(_key, epoch_us(_until)) as _row from (
                            select distinct {lookup.key_of([*pairs.values()])} as _key, {join["until"]} as _until
                            from {join["cases"]} where _until is not null
                        )
                    )
                ) as {name} on {join["keys"]} {join["until"]} = {name}._until
            """)  # fmt: skip
        elif found["table"]:
            lookup = Lookup(table=table, keys=(found["key"],), is_as_of=False, types=types)
            keys = f"select distinct {lookup.key_of([found['theirs']])} as _key from {found['rows']}"
            rows = f"select unnest(_row) from (select unnest({lookup.name}(_key)) as _row from ({keys}))"
            code = code.replace(found.group(), f"{name} as ({rows})")
        else:
            continue
        lookups[lookup.name] = lookup
    return code


def _defines(code: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)} as \(", code))
