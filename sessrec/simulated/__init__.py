"""A simulated hotel search log, for the demo and the tests. No person or hotel in it is real.

Clicks follow three effects: earlier slots are seen more, each user has a price they like, and users return to
what they have looked at. `python -m sessrec.simulated` writes the shipped files again.
"""

import math
import random
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

START = 1_767_225_600  # 1 January 2026
CITIES = [f"city {letter}" for letter in "ABCDEFGH"]
PROPERTIES = ["pool", "wifi", "parking", "breakfast", "spa", "gym"]
COLUMNS = [
    "user_id",
    "session_id",
    "timestamp",
    "step",
    "action",
    "reference",
    "city",
    "device",
    "filters",
    "shown",
    "prices",
]


@dataclass(frozen=True)
class Item:
    id: str
    price: int
    appeal: float
    properties: list[str]


def simulate(sessions: int = 2000, seed: int = 0) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The log and its item file."""
    chance = random.Random(seed)
    catalogue = {
        city: [
            Item(
                f"{100 * place + i:04}",
                round(chance.lognormvariate(4.5, 0.5)),
                chance.gauss(0, 0.6),
                chance.sample(PROPERTIES, 3),
            )
            for i in range(40)
        ]
        for place, city in enumerate(CITIES)
    }
    rows = [row for session in range(sessions) for row in _session(f"sim-{session}", catalogue, sessions, chance)]
    items = [(item.id, "|".join(item.properties)) for city in CITIES for item in catalogue[city]]
    return pd.DataFrame(rows, columns=COLUMNS), pd.DataFrame(items, columns=["item_id", "properties"])


def _session(
    session: str, catalogue: dict[str, list[Item]], users: int, chance: random.Random
) -> Iterator[list[object]]:
    user, city, device = chance.randrange(users), chance.choice(CITIES), chance.choice(["desktop", "mobile"])
    liked_price = random.Random(user).lognormvariate(4.3, 0.4)
    time, step, wanted = START + chance.randrange(7 * 86_400), 0, ""
    seen: dict[str, float] = {}

    def row(action: str, reference: str, shown: list[Item]) -> list[object]:
        nonlocal time, step
        time, step = time + round(chance.expovariate(1 / 30)), step + 1
        lists = ["|".join(item.id for item in shown), "|".join(str(item.price) for item in shown)]
        return [f"user-{user}", session, time, step, action, reference, city, device, wanted, *lists]

    def choose(shown: list[Item]) -> Item:
        pulls = [
            item.appeal - 0.6 * math.log(slot) - 1.5 * abs(math.log(item.price / liked_price))
            + seen.get(item.id, 0) + (wanted in item.properties)
            for slot, item in enumerate(shown, 1)
        ]  # fmt: skip
        return chance.choices(shown, [math.exp(pull) for pull in pulls])[0]

    if chance.random() < 0.7:
        yield row("search", city, [])
    shown = chance.sample(catalogue[city], chance.randint(6, 10))
    for _ in range(chance.choice([1, 1, 2, 3])):
        if chance.random() < 0.2:
            wanted, shown = chance.choice(PROPERTIES), chance.sample(catalogue[city], 10)
            yield row("filter", wanted, [])
        elif chance.random() < 0.1:
            shown = sorted(shown, key=lambda item: item.price)
            yield row("sort", "by price", [])
        for _ in range(chance.choice([0, 1, 1, 2])):
            item, action = choose(shown), chance.choice(["view image", "view details"])
            seen[item.id] = 2
            for _ in range(chance.randint(1, 3) if action == "view image" else 1):
                yield row(action, item.id, [])
        clicked = choose(shown)
        seen[clicked.id] = 0.5
        yield row("click", clicked.id, shown)
