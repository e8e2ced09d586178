"""Works out the vars that tell staging how to read a log."""

from collections.abc import Iterable, Mapping
from typing import Any

from sessrec.database import identifier, one_row
from sessrec.logs.actions import layout_and_actions
from sessrec.logs.names import CONTEXT, feature_name, matches
from sessrec.logs.roles import Named, find, item_roles, log_roles
from sessrec.logs.sample import Sample

Entries = dict[str, dict[str, str]]


def map_log(
    sample: Sample, named: Named, actions: Mapping[str, str], separator: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The mapping, and the settings that the values make plain."""
    roles = log_roles(sample, named)
    separator = separator or (sample.separator(roles["shown"]) if "shown" in roles else None) or "|"
    layout, kinds = layout_and_actions(sample, roles, separator, actions)
    columns: dict[str, Any] = dict(roles)
    if layout == "slot_rows":
        columns["list"] = _list_id(sample, roles)

    context: Entries = {}
    free = [column for column in sample.columns if column not in roles.values()]
    if "" not in named.get("context", ()):
        for name, usual in CONTEXT.items():
            for column in matches(free, [usual])[:1]:
                context[name] = (
                    sample.entry(column, is_list=True) if name == "filters" else {"column": column, "type": "category"}
                )
    for column in (find(sample, name) for name in named.get("context", ()) if name):
        if all(entry["column"] != column for entry in context.values()):
            context[feature_name(column, "context", context)] = sample.entry(column)
    slot_values: Entries = {}
    for column in (find(sample, name) for name in named.get("slot", ())):
        slot_values[feature_name(column, "slot", [*context, *slot_values])] = sample.entry(column, per_slot=True)

    numbers = [roles[role] for role in ("prices", "step") if role in roles]
    numbers += [entry["column"] for entry in (*context.values(), *slot_values.values()) if entry["type"] == "number"]
    settings = {"list_separator": separator} | _time_settings(sample, roles.get("time"))
    settings |= _decimal_mark(sample, numbers if separator != "," else [])
    return {
        "layout": layout,
        "columns": columns,
        "actions": kinds,
        "context": context,
        "slot_values": slot_values,
    }, settings


def map_items(sample: Sample, named: Named, log: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    roles = item_roles(sample, named, log["columns"]["item"])
    attributes: Entries = {}
    for column in sample.columns:
        if column not in roles.values() and sample.ask(f"count({identifier(column)})"):
            is_list = bool(matches([column], ["properties tags genres attributes"]))
            attributes[feature_name(column, "item", [*attributes, *log["slot_values"]])] = sample.entry(
                column, is_list=is_list
            )
    numbers = [entry["column"] for entry in attributes.values() if entry["type"] == "number"]
    settings = _time_settings(sample, roles.get("valid_from")) | _decimal_mark(sample, numbers)
    return {"item_columns": roles, "item_attributes": attributes}, settings


def _list_id(sample: Sample, roles: Mapping[str, str]) -> list[str]:
    """The columns that tell one showing of a list from the next. An id such as `homepage` needs the time too."""
    moment = [roles[role] for role in (("time", "time_offset") if "time" in roles else ("step",)) if role in roles]
    if "list" not in roles or not moment:
        return moment or [roles["list"]]
    slot = [roles.get("session") or roles["user"], roles["list"], roles.get("position") or roles["item"]]
    slot += [roles[role] for role in ("action", "clicked") if role in roles]
    is_slot = "true" if "clicked" in roles else f"lower({identifier(roles['action'])}) in ('impression', 'shown')"
    repeats = f"""
        select avg((times > 1)::int) > 0.01
        from (
            select count(distinct {identifier(moment[0])}) as times from {sample.whole_log}
            where {identifier(roles["list"])} is not null and {is_slot}
            group by {", ".join(map(identifier, slot))}
        )
    """
    return [roles["list"], *(moment if one_row(sample.db, repeats)[0] else [])]


def _time_settings(sample: Sample, column: str | None) -> dict[str, str]:
    if column is None:
        return {}
    date = r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d"
    for pattern, time_format in {date: "%Y%m%d", rf"{date}[0-2]\d[0-5]\d[0-5]\d": "%Y%m%d%H%M%S"}.items():
        if sample.share(column, pattern) > 0.99:
            return {"time_format": time_format}
    # Times that count from the log's own start would cross the sizes that tell the units apart.
    number = f"try_cast({sample.text(column)} as double)"
    if sample.ask(f"avg(({number} < 1e8 and {number} not between 30000 and 60000)::int) > 0.05"):
        return {"time_unit": "milliseconds" if column.lower().endswith("ms") else "seconds"}
    past_twelve = r"(1[3-9]|2\d|3[01])"
    day_first = sample.share(column, rf"{past_twelve}[/-]\d\d?[/-].*") > 0
    month_first = sample.share(column, rf"\d\d?[/-]{past_twelve}[/-].*") > 0
    return {} if day_first == month_first else {"date_order": "day_first" if day_first else "month_first"}


def _decimal_mark(sample: Sample, columns: Iterable[str]) -> dict[str, str]:
    """A comma before one or two last digits cannot be for thousands."""
    marks = {
        mark
        for column in columns
        for mark in ",."
        if not sample.is_array(column) and sample.share(column, rf".*\d[{mark}]\d\d?(\D.*)?") > 0
    }
    return {"decimal_mark": marks.pop()} if len(marks) == 1 else {}
