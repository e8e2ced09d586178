"""The features of the three case tables, and those of them that a model is given."""

from collections.abc import Sequence

from models_py import Config, Feature
from models_py.core.data import Part
from sessrec.database import Connection
from sessrec.features import feature_columns, require_known
from sessrec.lineage import Lineage

TABLES: dict[Part, str] = {"cases": "subsessions", "events": "subsession_events", "candidates": "subsession_candidates"}


def find_features(db: Connection, lineage: Lineage, table: str) -> list[Feature]:
    # Filters and item attributes name the same things, so all bags share their codes.
    return [
        Feature(part=part, name=name, kind=kind, group=group, vocabulary={"category": name, "bag": "(bags)"}.get(kind))
        for part, mart in TABLES.items()
        for name, kind, group in feature_columns(db, lineage, table if part == "cases" else mart, mart)
    ]


def choose_features(features: Sequence[Feature], config: Config, parts: Sequence[Part]) -> list[Feature]:
    require_known(features, {*config.only, *config.without, *config.min_max})
    return [
        feature
        for feature in features
        if feature.part in parts
        and (not config.only or {feature.name, feature.group} & {*config.only})
        and not {feature.name, feature.group} & {*config.without}
    ]
