"""The features worked out slowly from their definitions, with no code or idea shared with the SQL."""

import math
import random
from dataclasses import dataclass, field
from itertools import pairwise

ITEM_ACTIONS = ("click", "image", "info")
COLUMNS = ["user_id", "session_id", "timestamp", "step", "action", "reference", "device", "filters", "shown", "prices"]


def random_log(seed, sessions=40, separate_lists=False):
    """Few items and a coarse clock, so that ties, repeats and interleaving are the rule."""
    chance = random.Random(seed)
    items, rows = [f"{i:03}" for i in range(8)], []
    for session in range(sessions):
        time, row, user = 1_700_000_000 + chance.randrange(30), None, chance.choice(["", "ann", "bob", "cy"])
        for step in range(1, chance.choice([1, 3, 8, 20]) + 1):
            time += chance.choice([0, 0, 1, 2, 5])
            if row is None or chance.random() > 0.3:
                action = chance.choice(["click", "click", "image", "image", "info", "search", "sort", "filter"])
                row = {
                    "action": action,
                    "reference": chance.choice(items if action in ITEM_ACTIONS else ["a", "b", "unknown"]),
                }
                row |= {"shown": "", "prices": "", "filters": chance.choice(["", "a", "b|c"])}
                if (action == "click" and not separate_lists) or (action in ("search", "info") and separate_lists):
                    shown = chance.choices(items, k=chance.randint(1, 5))
                    row |= {"shown": "|".join(shown), "prices": "|".join(str(chance.randint(1, 9)) for _ in shown)}
                    row["reference"] = chance.choice([*shown * 20, "", "999"])
                    if separate_lists:
                        row |= {"action": "results", "reference": ""}
            row = row | {"user_id": user, "session_id": f"s{session}", "timestamp": time, "step": step, "device": "pc"}
            rows += [row] * (2 if chance.random() < 0.05 else 1)
    chance.shuffle(rows)
    return rows


@dataclass
class Event:
    session: str
    time: int
    step: int
    action: str
    reference: str
    filters: set
    shown: list
    prices: list
    is_capped: bool = False

    @property
    def item(self):
        return (self.reference or None) if self.action in ITEM_ACTIONS else None


@dataclass
class Step:
    events: list = field(default_factory=list)

    def __getattr__(self, name):
        return getattr(self.events[0], name)

    @property
    def end(self):
        return self.events[-1].time

    @property
    def name(self):
        return "filter" if self.action == "sort" else self.action


def clean(rows, cap_events, cap_lists):
    sessions, rejected, seen = {}, [], []
    for row in rows:
        shown = row["shown"].split("|") if row["shown"] else []
        if row["reference"] == "unknown":
            rejected.append("undefined reference")
        elif row["action"] == "click" and shown and row["reference"] not in ["", *shown]:
            rejected.append("clicked item not in its list")
        elif row in seen:
            rejected.append("duplicate")
        else:
            seen.append(row)
            prices = [float(price) for price in row["prices"].split("|") if price]
            filters = set(row["filters"].split("|")) - {""}
            event = Event(
                row["session_id"],
                row["timestamp"],
                row["step"],
                row["action"],
                row["reference"],
                filters,
                shown,
                prices,
            )
            sessions.setdefault(event.session, []).append(event)
    for events in sessions.values():
        events.sort(key=lambda event: event.step)
        for count, event in enumerate(events, 1):
            event.is_capped = count > cap_events or sum(bool(each.shown) for each in events[:count]) > cap_lists
    return sessions, rejected


def group(events):
    steps = []
    for event in events:
        name = "filter" if event.action == "sort" else event.action
        if (
            not steps
            or event.action == "click"
            or event.shown
            or (steps[-1].name, steps[-1].reference) != (name, event.reference)
        ):
            steps.append(Step())
        steps[-1].events.append(event)
    return steps


def counters(events, item):
    return {
        "views": sum(event.shown.count(item) for event in events),
        "clicks": sum(event.item == item and event.action == "click" for event in events),
        "interactions": sum(event.item == item and event.action != "click" for event in events),
        "dwell_seconds": sum(b.time - a.time for a, b in pairwise(events) if a.item == item),
    }


def describe_step(steps, i, actions):
    step = steps[i]
    gaps = [0] + [b.time - a.end for a, b in pairwise(steps)]
    row = {
        "step_number": i + 1,
        "action": step.name,
        "item_id": step.item,
        "frequency": len(step.events),
        "session_seconds": step.end - steps[0].time,
        "action_seconds": step.end - step.time,
        "gap_seconds": gaps[i],
        "dwell_seconds": steps[i - 1].end - steps[i - 1].time + gaps[i] if i else 0,
        "has_gap": i > 0,
        "has_dwell": i > 0,
    }
    for action in actions:
        earlier = [j for j in range(i + 1) if steps[j].name == action]
        row[f"has_since_{action}"] = bool(earlier)
        row[f"since_{action}_seconds"] = sum(gaps[earlier[-1] + 1 : i + 1]) if earlier else 0
    return row


def relative(steps, shown, position):
    item, price = shown.shown[position - 1], shown.prices[position - 1]
    touched = list(dict.fromkeys(step.item for step in reversed(steps) if step.item))
    above = shown.prices[: position - 1]
    is_listed = touched and touched[0] in shown.shown
    return {
        "touch_rank": touched.index(item) + 1 if item in touched else None,
        "steps_since_touch": [step.item for step in reversed(steps)].index(item) if item in touched else None,
        "offset_from_last": position - shown.shown.index(touched[0]) - 1 if is_listed else None,
        "price_rank": 1 + sum(other < price for other in shown.prices),
        "price_to_cheapest_above": round(math.log(price / min(above)), 6) if above else None,
    }


def features(rows, lag=0, steps_per_case=25, cap_events=5000, cap_lists=200, stored=None):
    """{(session, step): (case, events, candidates)}, and the reasons of the rejected rows."""
    sessions, rejected = clean(rows, cap_events, cap_lists)
    history = sessions if stored is None else clean(stored, cap_events, cap_lists)[0]
    actions = {step.name for events in history.values() for step in group(events)}
    cases = {}
    for name, events in sessions.items():
        for click in (event for event in events if event.action == "click"):
            lists = (
                [click] if click.shown else [e for e in events if e.step < click.step and click.reference in e.shown]
            )
            if not lists:
                continue
            shown = lists[-1]
            before = [event for event in events if event.step < shown.step]
            as_of = before[-1].time if shown is click and before else shown.time
            steps = group(before)
            since_click = steps[max((i + 1 for i, step in enumerate(steps) if step.action == "click"), default=0) :]
            case = {
                "as_of": as_of,
                "clicked_position": shown.shown.index(click.reference) + 1 if click.reference else None,
                "earlier_clicks": sum(event.action == "click" for event in before),
                "steps_since_click": len(since_click),
                "total_steps": len(steps),
                "session_seconds": before[-1].time - before[0].time if before else 0,
                "list_length": len(shown.shown),
                "filters": sorted(shown.filters | set([s.reference for s in since_click if s.action == "sort"][-1:])),
            }
            candidates = []
            for position, (item, price) in enumerate(zip(shown.shown, shown.prices, strict=True), 1):
                others = [
                    counters([e for e in other if e.time < as_of - lag and not e.is_capped], item)
                    for other_name, other in history.items()
                    if other_name != name
                ]
                candidate = {"position": position, "item_id": item, "price": price}
                for counter, value in counters(before, item).items():
                    candidate |= {f"local_{counter}": value, f"global_{counter}": sum(each[counter] for each in others)}
                candidates.append(candidate | relative(steps[-steps_per_case:], shown, position))
            described = [describe_step(steps, i, actions) for i in range(len(steps))][-steps_per_case:]
            cases[name, str(click.step)] = case, described, candidates
    return cases, rejected
