"""The models, one a file, and the interface that they and plug-ins share."""

from models_py.core.data import Batch, Block, Cases, Feature, Labels, Schema
from models_py.core.reranker import Config, Reranker

__all__ = ["Batch", "Block", "Cases", "Config", "Feature", "Labels", "Reranker", "Schema"]
