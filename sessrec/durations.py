"""Lengths of time as users write them."""

import re

from sessrec.errors import SessrecError


def seconds_in(text: str) -> float:
    if not (found := re.fullmatch(r"(\d*\.?\d+) ?([smhd])", text.lower())) or not float(found[1]):
        raise SessrecError(f"{text} is no length of time. Write it as 90s, 20m, 8h or 2d.")
    return float(found[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[found[2]]
