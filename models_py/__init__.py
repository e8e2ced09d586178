"""The models, one a file, and the interface that they and plug-ins share."""

from models_py.core.data import Batch, Block, Cases, Feature, Labels, Schema
from models_py.core.model import Settings
from models_py.core.recommender import Recommender
from models_py.core.reranker import Config, Reranker
from models_py.core.sessions import Examples, Prefixes

__all__ = [
    "Batch",
    "Block",
    "Cases",
    "Config",
    "Examples",
    "Feature",
    "Labels",
    "Prefixes",
    "Recommender",
    "Reranker",
    "Schema",
    "Settings",
]
