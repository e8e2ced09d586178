"""Which columns are features: the type decides, unless the dbt schema marks a key or a label."""

import logging
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from models_py.core.data import Feature, Kind
from sessrec.database import Connection, column_types, identifier
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage

log = logging.getLogger("sessrec")
NUMBER = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")


class Column(NamedTuple):
    name: str
    kind: Kind
    group: str


def feature_columns(db: Connection, lineage: Lineage, table: str, mart: str) -> list[Column]:
    """`table` is the mart itself or is made from it, so the mart's marks hold for it too."""
    meta, columns = lineage[table].column_meta | lineage[mart].column_meta, []
    for name, sql_type in column_types(db, identifier(table)).items():
        marks = next((meta[pattern] for pattern in meta if fnmatchcase(name, pattern)), {})
        if marks.get("role") in ("key", "label") or name.endswith("_key"):
            continue
        if NUMBER.fullmatch(sql_type):
            columns.append(Column(name, "number", marks.get("group", "base")))
        elif sql_type.startswith(("VARCHAR", "ENUM")):
            columns.append(Column(name, "bag" if sql_type.endswith("[]") else "category", marks.get("group", "base")))
        else:
            log.warning("%s.%s is %s, so it is no feature. Cast it to a number or text.", table, name, sql_type)
    return columns


def require_known(features: Sequence[Column | Feature], names: set[str]) -> None:
    known = {feature.name for feature in features} | {feature.group for feature in features}
    if unknown := names - known:
        raise SessrecError(f"There is no feature or group {min(unknown)}. Choose from: {', '.join(sorted(known))}")
