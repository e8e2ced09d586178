"""Raw columns were computed outside sessrec, so rebuilding cannot test them. Two common leaks leave a trace."""

import re
from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from sessrec.audit.finding import Finding
from sessrec.database import Connection, identifier, one_row
from sessrec.lineage import Lineage

SAMPLE_EVENTS = 20_000
FEWEST_ROWS = 30
STRONG = 0.9
WEAK = 0.2  # enough where the name too says that the value comes after the event
LOOKS_AHEAD = re.compile(r"(?i)^next|dwell|(read|view|watch).?time|time.?(spent|on)")


def find_suspects(db: Connection, lineage: Lineage) -> dict[str, str]:
    """{raw column: what it tracks}."""
    settings = lineage["raw_events"].settings
    columns = _precomputed(lineage)
    if not columns:
        return {}
    one_in = one_row(db, "select count(*) from stg_events")[0] // SAMPLE_EVENTS + 1
    values = (
        f"coalesce(try_cast({name} as double), epoch(try_cast({name} as timestamptz))) as value_{place}"
        for place, name in enumerate(f"log.{identifier(column)}" for column in columns)
    )
    # Events that come from one row, such as a list and its clicks, count as one.
    events = db.sql(f"""
        with logged as (
            select row_id, session_key, min(event_order) as event_order, epoch(min(event_time)) as time
            from stg_events
            where session_key % {one_in} = 0
            group by all
        )
        select {", ".join(values)}, logged.time,
            row_number() over in_order = 1 as is_first,
            count(*) over (partition by logged.session_key) as length,
            lead(logged.time) over in_order - logged.time as until_next,
            max(logged.time) over (partition by logged.session_key) - logged.time as until_end
        from logged
        inner join raw_events as log on logged.row_id = log.rowid
        window in_order as (partition by logged.session_key order by logged.event_order)
    """).df()
    first = events["is_first"]  # later on, an honest running count follows the final length too
    suspects = {}
    for place, column in enumerate(columns):
        value = events[f"value_{place}"]
        traces = {"the session's final length": _correlation(value[first], events["length"][first])}
        if "time" in settings["columns"]:
            as_durations = [value, *(value / per_second - events["time"] for per_second in (1, 1e3, 1e6))]
            traces["the next event's time"] = max(_correlation(each, events["until_next"]) for each in as_durations)
            traces["the session's end"] = max(
                _correlation(each[first], events["until_end"][first]) for each in as_durations
            )
        future, strength = max(traces.items(), key=lambda trace: trace[1])
        if strength > (WEAK if LOOKS_AHEAD.search(column) else STRONG):
            suspects[column] = f"It tracks {future} (rank correlation {strength:.2f})."
    return suspects


def raw_column_findings(
    lineage: Lineage, suspects: Mapping[str, str], readers_of: Callable[[Sequence[str]], list[str]]
) -> list[Finding]:
    settings = lineage["raw_events"].settings
    mapped = {entry["column"] for name in ("context", "slot_values") for entry in settings[name].values()}
    findings = []
    for column, trace in suspects.items():
        readers = readers_of([column]) or (["the mapping"] if column in mapped else [])
        if readers:
            findings.append(Finding("leak", "raw column", column, f"{trace} It is read by {', '.join(readers)}."))
        else:
            findings.append(Finding("warning", "raw column", column, f"{trace} No feature reads it; keep it so."))
    if others := [column for column in _precomputed(lineage) if column not in suspects]:
        readers = readers_of(others)
        detail = (
            "Columns computed before the log was written cannot be audited: be sure that they were known at the time."
        )
        findings.append(
            Finding(
                "unaudited",
                "raw columns",
                ", ".join(others),
                f"{detail} Read by: {', '.join(readers) or 'no feature'}.",
            )
        )
    return findings


def _precomputed(lineage: Lineage) -> list[str]:
    settings = lineage["raw_events"].settings
    with_role = {
        name for names in settings["columns"].values() for name in ([names] if isinstance(names, str) else names or [])
    }
    return [column for column in settings["raw_columns"] if column not in with_role]


def _correlation(one: "pd.Series[float]", other: "pd.Series[float]") -> float:
    strength = pd.concat([one, other], axis=1).corr("spearman", min_periods=FEWEST_ROWS).abs().fillna(0)
    return float(strength.to_numpy()[0, 1])
