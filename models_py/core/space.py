"""How a model declares what `sessrec tune` may change."""

from dataclasses import dataclass

Value = bool | int | float | str
OFF = (0, "none")  # and so False


@dataclass(frozen=True)
class Range:
    """Whole numbers if both ends are. A setting is searched only if one of those named in `when` is not off."""

    low: float
    high: float
    log: bool = False
    or_off: bool = False  # whether it may also be 0, which is then a choice of its own
    when: tuple[str, ...] = ()


@dataclass(frozen=True)
class Choice:
    values: tuple[Value, ...] = (False, True)
    when: tuple[str, ...] = ()


Space = dict[str, Range | Choice]  # a setting comes after those that it depends on
