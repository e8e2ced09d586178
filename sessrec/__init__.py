"""A SQL-first feature store with plug-in models for session-based recommendation."""

from importlib import import_module
from typing import TYPE_CHECKING

from sessrec.errors import SessrecError

if TYPE_CHECKING:
    from sessrec.ablation import ablate
    from sessrec.audit import check
    from sessrec.building import build
    from sessrec.creation import init
    from sessrec.demonstration import demo
    from sessrec.evaluation import evaluate
    from sessrec.prediction import predict
    from sessrec.querying import sql
    from sessrec.registry import models
    from sessrec.reporting import report
    from sessrec.run_listing import runs
    from sessrec.serving.bundle import export
    from sessrec.serving.server import serve
    from sessrec.serving.service import load
    from sessrec.training import train
    from sessrec.tuning.tuner import tune

__all__ = [
    "SessrecError",
    "ablate",
    "build",
    "check",
    "demo",
    "evaluate",
    "export",
    "init",
    "load",
    "models",
    "predict",
    "report",
    "runs",
    "serve",
    "sql",
    "train",
    "tune",
]

_MODULES = {
    "ablate": "ablation",
    "build": "building",
    "check": "audit",
    "demo": "demonstration",
    "evaluate": "evaluation",
    "export": "serving.bundle",
    "init": "creation",
    "load": "serving.service",
    "models": "registry",
    "predict": "prediction",
    "report": "reporting",
    "runs": "run_listing",
    "serve": "serving.server",
    "sql": "querying",
    "train": "training",
    "tune": "tuning.tuner",
}


def __getattr__(name: str) -> object:
    """Imports each function on first use, so that `sessrec --help` loads neither pandas nor DuckDB."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sessrec' has no attribute {name!r}")
    return getattr(import_module(f"sessrec.{_MODULES[name]}"), name)
