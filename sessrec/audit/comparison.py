"""Keeps the features of some cases, and finds the columns that differ between two such copies."""

from collections.abc import Sequence

from sessrec.audit.subjects import Audited, Subject
from sessrec.database import Connection, identifier, one_row
from sessrec.features import Column


def keep(db: Connection, subject: Subject, copy: str, moments: str) -> None:
    """Copy the features of these moments' first cases."""
    db.execute(f"create or replace temp table _firsts as from ({subject.cases}) semi join ({moments}) using (moment)")
    if subject.key == "next_item_key":
        db.execute("""
            create or replace temp view retrieved_items as
            select distinct moment as next_item_key, unnest([item_id, other_id]) as item_id
            from _moments semi join _firsts using (moment)
        """)
    for number, each in enumerate(subject.tables):
        columns = "".join(f"source.{identifier(feature.name)}, " for feature in each.features)
        db.execute(f"""
            create or replace temp table _{copy}_{number} as
            select {columns} {f"source.{each.place}" if each.place else "0"} as _place, _firsts.moment as _moment,
                'session ' || _firsts.session_id || ', step ' || _firsts.step as _where
            from {identifier(each.table)} as source
            inner join _firsts using ({subject.key})
        """)


def differences(db: Connection, audited: Sequence[Audited], before: str, after: str) -> dict[str, str]:
    """{table.column: an example}, over the moments that both copies have."""
    found = {}
    shared = f"select _moment from _{before}_0 intersect select _moment from _{after}_0"
    for number, each in enumerate(audited):
        pairs = f"""
            (from _{before}_{number} where _moment in ({shared})) as was
            full join (from _{after}_{number} where _moment in ({shared})) as now using (_moment, _place)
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
                found[subject] = (
                    f"In {where}{f', {each.place} {place}' if each.place else ''}, {change.replace('None', 'null')}."
                )
    return found


def _differs(feature: Column, was: str, now: str) -> str:
    if feature.kind == "bag":
        return f"list_sort({was}) is distinct from list_sort({now})"
    if feature.kind == "category":
        return f"{was} is distinct from {now}"
    # A sum of fractions depends, in its last digits, on the order in which threads finish.
    close = f"abs({was}::double - {now}::double) <= 1e-9 * greatest(1, abs({was}::double))"
    return f"{was} is distinct from {now} and not coalesce(isfinite({was}::double) and {close}, false)"
