"""Keeps the features of some cases, and finds the columns that differ between two such copies."""

from collections.abc import Sequence
from dataclasses import dataclass

from models_py import Feature
from models_py.core.data import Part
from sessrec.database import Connection, identifier, one_row

PLACES = {"cases": "0", "events": "source.step_number", "candidates": "source.position"}
PLACE_NAMES = {"cases": "", "events": ", earlier step {}", "candidates": ", slot {}"}


@dataclass(frozen=True)
class Audited:
    table: str
    part: Part
    features: Sequence[Feature]


def keep(db: Connection, audited: Sequence[Audited], copy: str, lists: str) -> None:
    """Copy the features of each list's first case. A list keeps its key when its click is changed; a case may not."""
    db.execute(f"""
        create or replace temp table _firsts as
        select list_key, arg_min(subsession_key, event_order) as subsession_key, any_value(session_id) as session_id,
            arg_min(step, event_order) as step
        from int_cases
        semi join ({lists}) using (list_key)
        group by list_key
    """)
    for number, each in enumerate(audited):
        columns = "".join(f"source.{identifier(feature.name)}, " for feature in each.features)
        db.execute(f"""
            create or replace temp table _{copy}_{number} as
            select {columns} {PLACES[each.part]} as _place, _firsts.list_key as _list,
                'session ' || _firsts.session_id || ', step ' || _firsts.step as _where
            from {identifier(each.table)} as source
            inner join _firsts using (subsession_key)
        """)


def differences(db: Connection, audited: Sequence[Audited], before: str, after: str) -> dict[str, str]:
    """{table.column: an example}, over the lists that both copies have."""
    found = {}
    shared = f"select _list from _{before}_0 intersect select _list from _{after}_0"
    for number, each in enumerate(audited):
        pairs = f"""
            (from _{before}_{number} where _list in ({shared})) as was
            full join (from _{after}_{number} where _list in ({shared})) as now using (_list, _place)
        """
        tests = {
            each.table: ("was._where is null or now._where is null", "was._where is not null", "now._where is not null")
        }
        for feature in each.features:
            was, now = (f"{side}.{identifier(feature.name)}" for side in ("was", "now"))
            tests[f"{each.table}.{feature.name}"] = (
                f"was._where || now._where is not null and {_differs(feature, was, now)}",
                was,
                now,
            )
        examples = (
            f"min([coalesce(was._where, now._where), _place::varchar, {was}::varchar, ({now})::varchar]) "
            f"filter ({test})"
            for test, was, now in ((test, f"({was})", now) for test, was, now in tests.values())
        )
        for subject, example in zip(tests, one_row(db, f"select {', '.join(examples)} from {pairs}"), strict=True):
            if example:
                where, place, was, now = example
                change = f"{was} became {now}" if subject != each.table else "a row came or went"
                found[subject] = f"In {where}{PLACE_NAMES[each.part].format(place)}, {change.replace('None', 'null')}."
    return found


def _differs(feature: Feature, was: str, now: str) -> str:
    if feature.kind == "bag":
        return f"list_sort({was}) is distinct from list_sort({now})"
    if feature.kind == "category":
        return f"{was} is distinct from {now}"
    # A sum of fractions depends, in its last digits, on the order in which threads finish.
    close = f"abs({was}::double - {now}::double) <= 1e-9 * greatest(1, abs({was}::double))"
    return f"{was} is distinct from {now} and not coalesce(isfinite({was}::double) and {close}, false)"
