from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["leak", "warning", "unaudited", "ok"]
    test: str
    subject: str
    detail: str
