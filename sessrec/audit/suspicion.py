"""Signs of a leak that show in the data: test sessions that were trained on, and features that know too much."""

from collections.abc import Sequence

from sessrec.audit.finding import Finding
from sessrec.audit.subjects import Audited
from sessrec.database import Connection, identifier, one_row
from sessrec.features import Column
from sessrec.lineage import Lineage

SAMPLE_CASES = 4000
FEWEST_CASES = 30
# On trivago's log the best honest feature, the item touched last, finds half of the clicks.
TOO_GOOD = 0.85


def overlap_findings(db: Connection, lineage: Lineage) -> list[Finding]:
    """A test session overlaps if the log has its rows, or its events at the same times under another id."""
    has_time = "time" in lineage["raw_events"].settings["columns"]
    count, total, example = one_row(db, f"""
        with sessions as (
            select
                origin, session_key, any_value(session_id) as session_id,
                sum(hash(event_order, action, reference, {"event_time" if has_time else "session_id"})) as events,
                count(*) > 1 or bool_or(has_list) as is_telling,
                bool_and(row_hash in (select row_hash from stg_rows where origin = 'log')) as is_copied
            from stg_events
            inner join (select row_id, row_hash from stg_rows) using (row_id)
            where exists (from stg_events where origin = 'test')
            group by all
        ),
        tested as (
            select session_id, is_telling and (is_copied or events in (select events from sessions
            where origin = 'log')) as overlaps_log
            from sessions
            where origin = 'test'
        )
        select count(*) filter (overlaps_log), count(*), min(session_id) filter (overlaps_log) from tested
    """)  # fmt: skip
    test = "train and test overlap"
    if count:
        detail = f"{count:,} of {total:,} test sessions are in the training log too, such as {example}."
        return [Finding("leak" if count > total / 1000 else "warning", test, "the test files", detail)]
    late = one_row(db, """
        select count(*) from subsessions
        where split = 'train' and clicked_at > (select min(clicked_at) from subsessions where split = 'test')
    """)[0]  # fmt: skip
    if late:
        return [
            Finding(
                "warning",
                test,
                "split",
                f"{late:,} training cases are later than the first test case, as none would be in production.",
            )
        ]
    return [
        Finding(
            "ok", test, "", "No test session is in the training log, and no training case is later than a test case."
        )
    ]


def predictor_findings(db: Connection, audited: Sequence[Audited]) -> list[Finding]:
    db.execute(f"""
        create temp table _labelled as
        select subsession_key from subsessions where split != 'unused' and list_length > 2
        order by 1 limit {SAMPLE_CASES}
    """)
    test, findings, best = "single feature", [], (0.0, "")
    if one_row(db, "select count(*) from _labelled")[0] < 2 * FEWEST_CASES:
        return [Finding("unaudited", test, "", "There are too few cases to tell whether a feature predicts too well.")]
    for each in (each for each in audited if each.place != "step_number"):
        join = "" if each.place else f"inner join {identifier(each.table)} as source using (subsession_key)"
        source = "slots" if each.place else "source"
        values = "".join(f"{source}.{identifier(feature.name)}, " for feature in each.features)
        db.execute(f"""
            create or replace temp table _slots as
            select {values} subsession_key as _case, slots.position as _position, slots.item_id as _item,
            slots.is_clicked as _is_clicked
            from subsession_candidates as slots {join}
            where subsession_key in (from _labelled) and not slots.is_other_click
        """)
        by_position = _accuracy(db, "_position")[0]
        for feature in (feature for feature in each.features if feature.kind != "bag" and feature.name != "position"):
            results = [_accuracy(db, view) for view in _views(feature, each.place is None)]
            accuracy, subject = max(accuracy for accuracy, _ in results), f"{each.table}.{feature.name}"
            best = max(best, (accuracy, subject))
            if by_position > 0.7:  # where nearly everyone takes the first slot, anything predicts the click
                continue
            if accuracy > TOO_GOOD:
                findings.append(
                    Finding(
                        "leak", test, subject, f"Alone it finds {accuracy:.0%} of the clicks. Is it known before them?"
                    )
                )
            elif certain := max(certain for _, certain in results):
                findings.append(
                    Finding(
                        "leak",
                        test,
                        subject,
                        f"Some of its values, in {certain:,} slots, always mean a click. Is it known before?",
                    )
                )
    return findings or [Finding("ok", test, "", f"The best one alone, {best[1]}, finds {best[0]:.0%} of the clicks.")]


def _views(feature: Column, of_case: bool) -> list[str]:
    """Ways to see a feature as a category of slots."""
    column = identifier(feature.name)
    if of_case:
        return [f"concat({column}, ' ', _position)", f"{column}::varchar = _item"]
    if feature.kind == "category":
        return [column]
    extremes = f"({column} = max({column}) over one_case, {column} = min({column}) over one_case)::varchar"
    return [f"if({column} is null, -1, ceil(200 * percent_rank() over (order by {column})))", extremes]


def _accuracy(db: Connection, view: str) -> tuple[float, int]:
    """Click rates per value, learnt on half of the cases: how many clicks of the other half do they find?

    Also the most slots that one value has where all of them were clicked.
    """
    accuracy, certain = one_row(db, f"""
        with seen as (select _case, _position, _is_clicked, {view} as value
        from _slots window one_case as (partition by _case)),
        rates as (select value, sum(_is_clicked::int) / (count(*) + 5) as rate from seen where _case % 2 = 0
        group by value),
        picks as (
            select arg_max(_is_clicked, (coalesce(rate, 0), -_position)) as is_right
            from seen left join rates on seen.value is not distinct from rates.value
            where _case % 2 = 1
            group by _case
        ),
        certain as (select count(*) as slots from seen group by value
        having bool_and(_is_clicked) and slots >= {FEWEST_CASES})
        select (select avg(is_right::int) from picks), (select coalesce(max(slots), 0) from certain)
    """)  # fmt: skip
    return accuracy, certain
