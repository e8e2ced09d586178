"""What each of a log's actions is, and so how its lists and clicks are laid out."""

import re
from collections.abc import Mapping

from sessrec.database import literal
from sessrec.errors import SessrecError
from sessrec.logs.sample import Sample

KINDS = ("click", "item", "shown", "filter", "sort", "other")
MOST_ACTIONS = 16  # each has its own time-since column; rarer ones count as `item`


def layout_and_actions(
    sample: Sample, roles: Mapping[str, str], separator: str, named: Mapping[str, str]
) -> tuple[str, dict[str, str]]:
    for action, kind in named.items():
        if kind not in KINDS:
            raise SessrecError(f"{action} cannot be of kind {kind}. Choose from: {', '.join(KINDS)}")
    facts = _facts(sample, roles, separator)
    named = {action.strip().lower(): kind for action, kind in named.items()}
    if unknown := sorted(named.keys() - facts.keys()):
        raise SessrecError(
            f"{sample.name} has no action {unknown[0]}. Found: {', '.join(filter(None, facts)) or 'none'}."
        )
    kinds = {action: _kind(action, *facts[action], "shown" in roles) for action in facts if action}
    if "click" in named.values():
        kinds = {action: "item" if kind == "click" else kind for action, kind in kinds.items()}
    kinds |= named

    item = roles["item"]
    if "clicked" in roles or ("shown" in kinds.values() and "shown" not in roles):
        layout, implied = "slot_rows", {"list": "other", "click": "click"}
        if not {"list", "time", "step"} & roles.keys():
            raise SessrecError(
                f"Nothing tells which rows of {sample.name} are one list. Name its id with: --column list=NAME"
            )
    elif "shown" not in roles:
        layout, implied = "no_lists", {} if kinds else {"view": "item"}
        kinds = {action: "item" if kind == "click" else kind for action, kind in kinds.items()}
    elif sample.is_array(item) or (
        not kinds and sample.ask(f"bool_or(contains({sample.text(item)}, {literal(separator)}))")
    ):
        layout, implied = "list_rows", {"list": "other", "click": "click"}
    elif not kinds:
        together = sample.ask(f"bool_or({sample.text(item)} is not null and {sample.text(roles['shown'])} is not null)")
        layout = "click_rows" if together else "separate_events"
        implied = {"click": "click"} | ({"view": "item"} if together else {"list": "other"})
    else:
        if "click" not in kinds.values():
            kinds[_click_action(sample, kinds, facts)] = "click"
        has_plain_lists = any(facts[action][0] > 0 for action, kind in kinds.items() if kind != "click")
        layout, implied = "separate_events" if has_plain_lists else "click_rows", {}
    usual = [
        action
        for place, action in enumerate(kinds)
        if place < MOST_ACTIONS or kinds[action] in ("click", "shown") or action in named
    ]
    return layout, dict(sorted((implied | {action: kinds[action] for action in usual}).items()))


def _facts(sample: Sample, roles: Mapping[str, str], separator: str) -> dict[str, tuple[float, bool]]:
    """By action, commonest first: the share of its rows with a list, and whether its references are items."""
    shown, reference = sample.text(roles.get("shown")), sample.text(roles["item"])
    listed = f"coalesce(try_cast({shown} as varchar[]), string_split({shown}, {literal(separator)}))"
    rows = sample.db.sql(f"""
        with events as (
            select lower(nfc_normalize({sample.text(roles.get("action"))})) as action, {reference} as reference,
            {listed} as listed
            from sample
        ),
        items as (select distinct trim(unnest(listed)) as item from events)
        select
            action,
            avg((listed is not null)::int),
            case
                when count(reference) = 0 then false
                when not exists (from items) then true
                -- Some of its references are on a list, or like the listed ids they are all digits.
                else avg((item is not null)::int) filter (reference is not null) > 0.02 or (
                    avg(regexp_full_match(reference, '\\d+')::int) > 0.9
                    and (select bool_and(regexp_full_match(item, '\\d*')) from items)
                )
            end
        from events
        left join items on reference = item
        group by action
        order by count(*) desc, action
    """).fetchall()
    return {action: (with_list, on_items) for action, with_list, on_items in rows}


def _kind(action: str, with_list: float, on_items: bool, has_lists: bool) -> str:
    if action in ("impression", "shown") and not has_lists:
        return "shown"
    if re.search(r"click|select.?item|^tap$", action) and (on_items or with_list > 0.5):
        return "click"
    if re.search(r"(^|[\W_])sort", action):
        return "sort"
    if "filter" in action:
        return "filter"
    is_search = re.search(r"search|query", action) and "item" not in action
    return "item" if on_items and (has_lists or not is_search) else "other"


def _click_action(sample: Sample, kinds: Mapping[str, str], facts: Mapping[str, tuple[float, bool]]) -> str:
    on_items = [action for action, kind in kinds.items() if kind == "item"]
    guesses = [action for action in on_items if facts[action][0] > 0.5] or on_items
    if len(guesses) != 1:
        raise SessrecError(
            f"It is not clear which action of {sample.name} is the click on a list. Found: {', '.join(kinds)}.\n"
            f"Name it with: --action '{(guesses or list(kinds))[0]}=click'"
        )
    return guesses[0]
