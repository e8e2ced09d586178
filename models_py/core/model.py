"""What every model has, whichever its task."""

import logging
from abc import ABC
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel

from models_py.core.space import Space

log = logging.getLogger("sessrec")


class Settings(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A model's settings. Subclasses add theirs, each with a default."""

    space: ClassVar[Space] = {}  # what `sessrec tune` searches


C = TypeVar("C", bound=Settings)
S = TypeVar("S")


class Model(ABC, Generic[C, S]):
    """The first line of a subclass's docstring describes it to users."""

    config_type: ClassVar[type[Settings]] = Settings
    gives_probabilities: ClassVar[bool] = False

    def __init__(self, config: C, schema: S, seed: int) -> None:
        self.config, self.schema, self.seed = config, schema, seed
        self.device = "CPU"
        self.history: list[dict[str, float]] = []  # one entry per epoch or round

    def save(self, folder: Path) -> None:
        """Write what `fit` learnt. Config, schema and seed are already kept."""

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    def note(self, entry: dict[str, float], aloud: bool = True) -> None:
        self.history.append(entry)
        if aloud:
            log.info(", ".join(f"{name.replace('_', ' ')} {value:.5g}" for name, value in entry.items()))
