"""Finds models: by the `sessrec.models` entry point, or as files in a workspace's `models_py/`."""

import inspect
import os
import sys
from collections.abc import Mapping
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError

import models_py
from models_py import Reranker, Settings
from models_py.core.model import Model
from sessrec.errors import SessrecError
from sessrec.workspace import Location, Workspace

ModelType = type[Model[Any, Any]]
FOR_LISTS = ".subsessions"  # ends the entry point of a re-ranker whose name a next-item model has too


def models(workspace: Location = None) -> pd.DataFrame:
    """Every model, with what it is and its default settings."""
    try:
        home: Workspace | None = Workspace.find(workspace)
    except SessrecError:
        home = None
    found = [(name.removesuffix(FOR_LISTS), find_model(name, home)) for name in _names(home)]
    return pd.DataFrame(
        {
            "model": name,
            "table": "subsessions" if issubclass(model, Reranker) else "next_items",
            "description": (model.__doc__ or "").partition("\n")[0],
            "settings": model.config_type().model_dump(),
        }
        for name, model in found
    )


def has_both_tasks(name: str) -> bool:
    return bool(_installed().select(name=name + FOR_LISTS))


def find_model(name: str, home: Workspace | None, task: str | None = None) -> ModelType:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # with it, a score's last digits depend on its batch
    # LightGBM's threads spin a hundred times as long by default, which makes training ten times slower on busy cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    name += FOR_LISTS if task == "reranking" and has_both_tasks(name) else ""
    installed = _installed().select(name=name)
    if file := own_files(home).get(name):  # before an installed one, so that a new built-in takes no one's name
        return _load_file(file)
    if not installed:
        raise SessrecError(
            f"There is no model {name}. Choose from: "
            f"{', '.join(each for each in _names(home) if not each.endswith(FOR_LISTS))}"
        )
    model: ModelType = installed[name].load()
    return model


def make_config(name: str, model: ModelType, settings: Mapping[str, object]) -> Settings:
    try:
        return model.config_type.model_validate(settings)
    except ValidationError as error:
        fault = error.errors()[0]
        setting = ".".join(map(str, fault["loc"]))
        if fault["type"] == "extra_forbidden":
            choices = ", ".join(model.config_type.model_fields)
            raise SessrecError(f"{name} has no setting {setting}. Choose from: {choices}") from error
        raise SessrecError(f"{name} cannot take {setting}={fault['input']}. {fault['msg']}.") from error


@cache
def _installed() -> EntryPoints:
    return entry_points(group="sessrec.models")


def _names(home: Workspace | None) -> list[str]:
    return sorted({*_installed().names, *own_files(home)})


def own_files(home: Workspace | None) -> dict[str, Path]:
    """sessrec's checkout is a workspace too, so the installed models' own files do not count."""
    installed = Path(models_py.__file__).parent
    modules = {point.module for point in _installed()}
    return {
        file.stem: file
        for file in (home.root.glob("models_py/[!_]*.py") if home else ())
        if f"models_py.{file.stem}" not in modules or file.read_bytes() != (installed / file.name).read_bytes()
    }


def _load_file(file: Path) -> ModelType:
    """By path and under a name of its own, so that the folder does not hide the `models_py` package."""
    spec = spec_from_file_location(f"sessrec_workspace_{file.stem}", file)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:
        raise SessrecError(f"{file} cannot be imported. {type(error).__name__}: {error}") from error
    found = [
        each
        for _, each in inspect.getmembers(module, inspect.isclass)
        if issubclass(each, Model) and each.__module__ == spec.name and not inspect.isabstract(each)
    ]
    if len(found) != 1:
        raise SessrecError(
            f"{file} must define one subclass of Reranker or Recommender with a score method; it has {len(found)}."
        )
    return found[0]
