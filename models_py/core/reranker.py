"""What a re-ranker must do."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Annotated, ClassVar, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, PositiveInt

from models_py.core.data import PARTS, Batch, Cases, Floats, Part, Schema
from models_py.core.explanation import effects_by_levelling


def _split(value: object) -> object:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_split)]  # on the command line: first,second


class Config(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A model's settings. Subclasses add theirs, each with a default."""

    only: Names = ()  # features or groups to keep; all of them if empty
    without: Names = ()  # features or groups to leave out
    most_slots: PositiveInt | None = None  # train on a sample of sessions with this many candidates in all


C = TypeVar("C", bound=Config)


class Reranker(ABC, Generic[C]):
    """Scores the candidates of shown lists. The first line of a subclass's docstring describes it to users."""

    config_type: ClassVar[type[Config]] = Config
    gives_probabilities: ClassVar[bool] = False
    parts: ClassVar[tuple[Part, ...]] = PARTS  # the tables whose features it reads

    def __init__(self, config: C, schema: Schema, seed: int) -> None:
        self.config, self.schema, self.seed = config, schema, seed
        self.device = "CPU"
        self.history: list[dict[str, float]] = []  # one entry per epoch or round

    def fit(self, train: Cases, validation: Cases | None) -> None:
        """Learn from `train`, and choose when to stop on `validation`, which is None in a refit."""

    @abstractmethod
    def score(self, batch: Batch) -> Floats:
        """(cases, slots). Higher is better, ties keep the shown order, and padding is ignored."""

    def explain(self, batch: Batch) -> dict[str, Floats]:
        """By feature, (cases, slots): how much it raised each score, in log odds if scores are probabilities."""

        def score(changed: Batch) -> Floats:
            return np.log(self.score(changed) + np.float32(1e-9)) if self.gives_probabilities else self.score(changed)

        return effects_by_levelling(score, batch, self.schema.names("candidates", "number"))

    def save(self, folder: Path) -> None:
        """Write what `fit` learnt. Config, schema and seed are already kept."""

    def load(self, folder: Path) -> None:
        """Read what `save` wrote."""

    def refit_config(self) -> C:
        """The settings that repeat this fit with no validation cases to stop on."""
        return self.config
