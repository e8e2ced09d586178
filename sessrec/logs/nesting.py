"""Flattens the nested columns of JSON and Parquet logs."""

from collections.abc import Mapping
from typing import Any, cast

from duckdb.sqltypes import DuckDBPyType

from sessrec.database import identifier, literal
from sessrec.logs.names import role_of

GA4_COLUMNS = {"event_name", "event_timestamp", "user_pseudo_id", "event_params"}


def nested_fields(types: Mapping[str, DuckDBPyType]) -> dict[str, str]:
    """SQL for each flat column, or nothing if the file is flat already."""
    fields: dict[str, str] = {}
    has_time = any(role_of(name) == "time" for name in types)
    for name, kind in types.items():
        members = _members(kind) if kind.id == "list" else {}
        # One line per session, with its events in a list, as OTTO has it.
        if not has_time and any(role_of(member) == "time" for member in members):
            for member in members:
                fields[f"{name}.{member}" if member in types else member] = (
                    f"unnest({identifier(name)})[{literal(member)}]"
                )
        else:
            fields |= _flatten(name, identifier(name), kind)
    if types.keys() >= GA4_COLUMNS:
        return _google_analytics(fields)
    return {} if fields.keys() == types.keys() else fields


def text_type(kind: DuckDBPyType) -> str:
    """The same nesting, with text in every leaf."""
    if kind.id == "list":
        return f"{text_type(_children(kind)['child'])}[]"
    if kind.id == "struct":
        return f"struct({', '.join(f'{identifier(name)} {text_type(each)}' for name, each in _children(kind).items())})"
    return "varchar"


def _flatten(name: str, sql: str, kind: DuckDBPyType) -> dict[str, str]:
    if kind.id == "struct":
        flat = (_flatten(f"{name}.{key}", f"{sql}[{literal(key)}]", each) for key, each in _children(kind).items())
        return {key: value for fields in flat for key, value in fields.items()}
    if kind.id == "list" and (members := _members(kind)):
        return {f"{name}.{key}": f"list_transform({sql}, lambda entry: entry[{literal(key)}])" for key in members}
    return {name: sql}


def _children(kind: DuckDBPyType) -> dict[str, DuckDBPyType]:
    return dict(cast(Any, kind.children))


def _members(list_type: DuckDBPyType) -> dict[str, DuckDBPyType]:
    element = _children(list_type)["child"]
    return _children(element) if element.id == "struct" else {}


def _google_analytics(flat: Mapping[str, str]) -> dict[str, str]:
    """The preset for a GA4 export from BigQuery: `view_item_list` shows a list, and `select_item` clicks on it."""
    session = "list_filter(event_params, lambda param: param.key = 'ga_session_id')[1].value.int_value"
    is_list = "event_name = 'view_item_list'"
    fields = {
        "session_id": f"user_pseudo_id || '.' || {session}",  # GA4's own is unique only within a user
        "user_id": "user_pseudo_id",
        "event_timestamp": "event_timestamp",
        "event_name": "event_name",
    }
    wanted = {
        "batch_event_index": ("step", "{}"),  # the events of one upload share a timestamp
        "items.item_id": ("item_id", f"if({is_list}, null, {{}}[1])"),
        "items.item_list_id": ("item_list_id", "{}[1]"),
        "device.category": ("device", "{}"),
        "geo.country": ("country", "{}"),
        "platform": ("platform", "{}"),
    }
    fields |= {name: sql.format(flat[column]) for column, (name, sql) in wanted.items() if column in flat}
    indexes = flat.get("items.item_list_index")
    for column, name in {"items.item_id": "shown", "items.price": "prices"}.items():
        if column in flat:
            values = (
                f"list_select({flat[column]}, list_grade_up(try_cast({indexes} as int[])))" if indexes else flat[column]
            )
            fields[name] = f"if({is_list}, {values}, null)"
    return fields
