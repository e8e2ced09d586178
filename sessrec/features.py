"""Which columns are features: the type decides, unless the dbt schema marks a key or a label."""

import logging
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from models_py import Config, Feature
from models_py.core.data import Kind, Part
from sessrec.database import Connection, column_types, identifier
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage

log = logging.getLogger("sessrec")
TABLES: dict[Part, str] = {"cases": "subsessions", "events": "subsession_events", "candidates": "subsession_candidates"}
NUMBER = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(.*\)")


def find_features(db: Connection, lineage: Lineage, table: str) -> list[Feature]:
    features = []
    for part, mart in TABLES.items():
        source = table if part == "cases" else mart
        types = column_types(db, identifier(source))
        if "subsession_key" not in types:
            raise SessrecError(f"{source} has no subsession_key column, so its rows are not cases. Select that too.")
        meta = lineage[source].column_meta | lineage[mart].column_meta
        for name, sql_type in types.items():
            marks = next((meta[pattern] for pattern in meta if fnmatchcase(name, pattern)), {})
            if marks.get("role") in ("key", "label") or name.endswith("_key"):
                continue
            kind = _kind(sql_type)
            if kind is None:
                log.warning("%s.%s is %s, so it is no feature. Cast it to a number or text.", source, name, sql_type)
                continue
            # Filters and item attributes name the same things, so all bags share their codes.
            vocabulary = {"number": None, "category": name, "bag": "(bags)"}[kind]
            features.append(
                Feature(part=part, name=name, kind=kind, group=marks.get("group", "base"), vocabulary=vocabulary)
            )
    return features


def choose_features(features: Sequence[Feature], config: Config, parts: Sequence[Part]) -> list[Feature]:
    known = {feature.name for feature in features} | {feature.group for feature in features}
    if unknown := sorted({*config.only, *config.without} - known):
        raise SessrecError(f"There is no feature or group {unknown[0]}. Choose from: {', '.join(sorted(known))}")
    return [
        feature
        for feature in features
        if feature.part in parts
        and (not config.only or {feature.name, feature.group} & {*config.only})
        and not {feature.name, feature.group} & {*config.without}
    ]


def _kind(sql_type: str) -> Kind | None:
    if NUMBER.fullmatch(sql_type):
        return "number"
    if sql_type.startswith(("VARCHAR", "ENUM")):
        return "bag" if sql_type.endswith("[]") else "category"
    return None
