"""A model's search space as points of the unit cube, which is what the searches work on."""

import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from models_py import Choice, Range, Settings, Space
from models_py.core.space import OFF
from sessrec.errors import SessrecError
from sessrec.registry import ModelType, make_config

GATE = "?"  # ends the name of the axis that says whether a range is on at all
Point = dict[str, float]
Values = dict[str, Any]


@dataclass(frozen=True)
class Cube:
    space: Space
    base: Settings  # the fixed settings, and the defaults of those that are searched

    @classmethod
    def of(cls, name: str, kind: ModelType, fixed: Mapping[str, object], narrowed: Mapping[str, Any]) -> "Cube":
        """`narrowed` gives a setting its Range or Choice, or text: LOW..HIGH or A,B,C."""
        space = dict(kind.config_type.space)
        for key, given in narrowed.items():
            if key in fixed:
                raise SessrecError(f"{key} is both fixed and searched. Give it to --set or to --space.")
            space[key] = _parse(name, kind, key, given, space.get(key)) if isinstance(given, str) else given
        if not (space := {key: each for key, each in space.items() if key not in fixed}):
            raise SessrecError(f"{name} has nothing to search. Name a setting, as in: --space NAME=1..10")
        return cls(space, make_config(name, kind, fixed))

    @property
    def axes(self) -> dict[str, int | None]:
        """For each, how many choices it has, or None if it is a range."""
        axes: dict[str, int | None] = {}
        for name, each in self.space.items():
            axes |= {name + GATE: 2} if isinstance(each, Range) and each.or_off else {}
            axes[name] = len(each.values) if isinstance(each, Choice) else None
        return axes

    def random(self, chance: random.Random) -> Point:
        return {axis: chance.random() for axis in self.axes}

    def values(self, point: Point) -> Values:
        """Of the active settings alone. The others have no effect, and keep their defaults."""
        values: Values = {}
        for name, each in self.space.items():
            parents = (values.get(key, 0) if key in self.space else getattr(self.base, key) for key in each.when)
            if each.when and all(parent in OFF for parent in parents):
                continue
            if isinstance(each, Choice):
                values[name] = each.values[min(int(point[name] * len(each.values)), len(each.values) - 1)]
            else:
                values[name] = 0 if each.or_off and point[name + GATE] < 0.5 else _within(each, point[name])
        return values

    def point(self, values: Values) -> Point:
        """The axes of the active settings."""
        point: Point = {}
        for name, value in values.items():
            each = self.space[name]
            if isinstance(each, Choice):
                point[name] = ((each.values.index(value) if value in each.values else 0) + 0.5) / len(each.values)
                continue
            point |= {name + GATE: 0.75 if value else 0.25} if each.or_off else {}
            if value or not each.or_off:
                low, high, value = map(
                    math.log if each.log else float, (each.low, each.high, max(value or 0, each.low))
                )
                point[name] = min(1, (value - low) / (high - low))
        return point

    def defaults(self) -> Point:
        """The nearest point to the model's own settings."""
        return dict.fromkeys(self.axes, 0.5) | self.point({name: getattr(self.base, name) for name in self.space})


def _within(each: Range, share: float) -> float:
    value = each.low * (each.high / each.low) ** share if each.log else each.low + share * (each.high - each.low)
    is_whole = isinstance(each.low, int) and isinstance(each.high, int)
    return min(max(round(value) if is_whole else float(f"{value:.3g}"), each.low), each.high)


def _parse(model: str, kind: ModelType, name: str, text: str, declared: Range | Choice | None) -> Range | Choice:
    parts: Sequence[str] = text.split(".." if ".." in text else ",")
    values = [getattr(make_config(model, kind, {name: part.strip()}), name) for part in parts]
    when = declared.when if declared else ()
    if ".." not in text:
        return Choice(tuple(dict.fromkeys(values)), when)
    if len(values) != 2 or not all(type(value) in (int, float) for value in values) or values[0] >= values[1]:
        raise SessrecError(f"{name} cannot be searched in {text}. Give two numbers, the lower first: LOW..HIGH")
    is_log = declared.log if isinstance(declared, Range) else values[1] > 20 * values[0]
    return Range(values[0], values[1], is_log and values[0] > 0, when=when)
