"""The models, one a file, and the interface that they and plug-ins share."""

from models_py.core.data import Batch, Block, Cases, Feature, Labels, Schema
from models_py.core.model import Settings
from models_py.core.recommender import Recommender
from models_py.core.reranker import Config, Reranker
from models_py.core.sessions import Examples, Prefixes
from models_py.core.space import Choice, Range, Space

__all__ = [
    "Batch",
    "Block",
    "Cases",
    "Choice",
    "Config",
    "Examples",
    "Feature",
    "Labels",
    "Prefixes",
    "Range",
    "Recommender",
    "Reranker",
    "Schema",
    "Settings",
    "Space",
]
