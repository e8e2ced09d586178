"""Feast's point-in-time join on its DuckDB store. It computes no counters, so it is given them. Usage: FOLDER"""

from datetime import timedelta

import pandas as pd
from entry import DATA, clock, hand_in
from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
from feast.data_format import ParquetFormat
from feast.types import Int64

TOTALS = {"views": ["views"], "touches": ["clicks", "interactions", "dwell_us"]}
item = Entity(name="item", value_type=ValueType.INT64)
views = [
    FeatureView(
        name=name,
        entities=[item],
        ttl=timedelta(0),
        schema=[Field(name=total, dtype=Int64) for total in totals],
        source=FileSource(path=f"{DATA}/{name}.parquet", timestamp_field="known_at", file_format=ParquetFormat()),
    )
    for name, totals in TOTALS.items()
]
settings = RepoConfig(project="race", registry="registry.db", provider="local", offline_store={"type": "duckdb"})
store = FeatureStore(config=settings)
store.apply([item, *views])
features = [f"{name}:{total}" for name, totals in TOTALS.items() for total in totals]
joined = store.get_historical_features(pd.read_parquet(f"{DATA}/slots.parquet"), features).to_arrow()
hand_in(lambda: joined.select(["views", "clicks"]).to_pandas().sum().to_frame().T, join_seconds=clock())
