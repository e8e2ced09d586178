"""Gives each role a column: the one the user named, or the one with a usual name."""

import re
from collections.abc import Mapping, Sequence

from sessrec.errors import SessrecError
from sessrec.logs.names import ITEM_ROLES, ROLES, matches, plain
from sessrec.logs.sample import Sample

REPEATABLE = ("context", "slot")
ITEM_FILE_ROLES = {"item_file": "item", "valid_from": "valid_from"}
Named = Mapping[str, Sequence[str]]  # an empty name says that the log has no such column


def check_roles(named: Named) -> None:
    known = [*ROLES, *REPEATABLE, *ITEM_FILE_ROLES]
    for role, columns in named.items():
        if role not in known:
            raise SessrecError(f"There is no role {role}. Choose from: {', '.join(known)}")
        if len(columns) > 1 and role not in REPEATABLE:
            advice = " Name the second part of a time with --column time_offset=NAME." if role == "time" else ""
            raise SessrecError(f"The role {role} takes one column, and was given {' and '.join(columns)}.{advice}")


def log_roles(sample: Sample, named: Named) -> dict[str, str]:
    given = {role: names[0] and find(sample, names[0]) for role, names in named.items() if role in ROLES}
    spoken_for = {*given.values(), *(find(sample, name) for role in REPEATABLE for name in named.get(role, ()) if name)}
    free = [column for column in sample.columns if column not in spoken_for]
    roles = {role: column for role, column in given.items() if column}

    def recognise(role: str, among: Sequence[str] | None = None, tiers: Sequence[str] = ()) -> None:
        if (
            role not in given
            and role not in roles
            and (column := _only(sample, role, free if among is None else among, tiers or ROLES[role]))
        ):
            roles[role] = column
            free.remove(column)

    recognise(
        "shown",
        [column for column in matches(free, ROLES["shown"]) if sample.is_array(column) or sample.separator(column)],
    )
    if "shown" in roles:
        recognise("item", tiers=[ROLES["item"][0], "clicked click clicks", *ROLES["item"][1:]])
        recognise("prices", tiers=ROLES["prices"][:1])
    else:
        recognise(
            "clicked",
            [
                column
                for column in matches(free, ROLES["clicked"])
                if sample.share(column, r"(?i)\d(\.0)?|true|false|yes|no|[tfyn]") > 0.9
            ],
        )
    clocks = [column for column in matches(free, ["time timeofday"]) if sample.share(column, r"\d\d?:\d\d.*") > 0.9]
    recognise("time_offset", clocks, ["time timeofday"])
    for role in ("session", "user", "time", "time_offset", "step", "action", "item"):
        recognise(role)
    has_slot_rows = "shown" not in roles and ("clicked" in roles or _has_impressions(sample, roles.get("action")))
    for role in ("list", "position", "prices") if has_slot_rows else ("list",) if "shown" in roles else ():
        recognise(role)
    if "time" not in roles and "time_offset" not in given:
        roles.pop("time_offset", None)

    timelike = [column for column in free if re.search(r"time|date|_at$|_ts$", column.lower())]
    visitlike = [column for column in free if re.search(r"(sess|visit)(ion)?_?(id|key|no)?$", column.lower())]
    if "session" not in roles and ("user" not in roles or (visitlike and "session" not in given)):
        raise _missing(sample, "session", visitlike or free, " If it has only users, name those: --column user=NAME")
    if "item" not in roles:
        raise _missing(sample, "item", free)
    if "time" not in roles and "time" not in given and (timelike or "time_offset" in roles):
        raise _missing(
            sample, "time", timelike or free, " If the rows' order is all there is, say so with: --column time="
        )
    return {role: roles[role] for role in ROLES if role in roles}


def item_roles(sample: Sample, named: Named, log_item: str) -> dict[str, str]:
    roles = {}
    for option, role in ITEM_FILE_ROLES.items():
        tiers = [*ITEM_ROLES[role], *([plain(log_item)] if role == "item" else [])]
        name = named[option][0] if option in named else _only(sample, option, sample.columns, tiers)
        if name:
            roles[role] = find(sample, name)
    if "item" not in roles:
        raise _missing(sample, "item_file", sample.columns)
    return roles


def find(sample: Sample, name: str) -> str:
    found = [name] if name in sample.columns else [column for column in sample.columns if plain(column) == plain(name)]
    if len(found) != 1:
        raise SessrecError(f"{sample.name} has no column {name}. Found: {', '.join(sample.columns)}.")
    return found[0]


def _only(sample: Sample, role: str, columns: Sequence[str], tiers: Sequence[str]) -> str | None:
    found = matches(columns, tiers)
    if len(found) > 1:
        raise SessrecError(
            f"In {sample.name}, both {found[0]} and {found[1]} could be the {role} column.\n"
            f"Choose with: --column {role}={found[0]}"
        )
    return found[0] if found else None


def _has_impressions(sample: Sample, action: str | None) -> bool:
    return bool(sample.ask(f"bool_or(lower({sample.text(action)}) in ('impression', 'shown'))"))


def _missing(sample: Sample, role: str, guesses: Sequence[str], more: str = "") -> SessrecError:
    return SessrecError(
        f"{sample.name} has no {role.removesuffix('_file')} column. Found: {', '.join(sample.columns)}.\n"
        f"Name it with: --column {role}={guesses[0] if guesses else 'NAME'}{chr(10) + more.strip() if more else ''}"
    )
