"""A SQL-first feature store with plug-in models for session-based recommendation."""

from importlib import import_module
from typing import TYPE_CHECKING

from sessrec.errors import SessrecError

if TYPE_CHECKING:
    from sessrec.audit import check
    from sessrec.building import build
    from sessrec.creation import init
    from sessrec.demonstration import demo
    from sessrec.evaluation import evaluate
    from sessrec.prediction import predict
    from sessrec.querying import sql
    from sessrec.registry import models
    from sessrec.training import train

__all__ = ["SessrecError", "build", "check", "demo", "evaluate", "init", "models", "predict", "sql", "train"]

_MODULES = {
    "build": "building",
    "check": "audit",
    "demo": "demonstration",
    "evaluate": "evaluation",
    "init": "creation",
    "models": "registry",
    "predict": "prediction",
    "sql": "querying",
    "train": "training",
}


def __getattr__(name: str) -> object:
    """Imports each function on first use, so that `sessrec --help` loads neither pandas nor DuckDB."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sessrec' has no attribute {name!r}")
    return getattr(import_module(f"sessrec.{_MODULES[name]}"), name)
