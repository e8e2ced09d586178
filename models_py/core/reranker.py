"""What a re-ranker must do."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from pydantic import BaseModel, field_validator

from models_py.core.data import Batch, Cases, Floats, Schema


class Config(BaseModel, frozen=True, extra="forbid", allow_inf_nan=False):
    """A model's settings. Subclasses add theirs, each with a default."""

    only: tuple[str, ...] = ()  # features or groups to keep; all of them if empty
    without: tuple[str, ...] = ()  # features or groups to leave out

    @field_validator("only", "without", mode="before")
    @classmethod
    def split_names(cls, value: object) -> object:
        return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


C = TypeVar("C", bound=Config)


class Reranker(ABC, Generic[C]):
    """Scores the candidates of shown lists. The first line of a subclass's docstring describes it to users."""

    config_type: ClassVar[type[Config]] = Config
    gives_probabilities: ClassVar[bool] = False

    def __init__(self, config: C, schema: Schema, seed: int) -> None:
        self.config, self.schema, self.seed = config, schema, seed
        self.device = "CPU"
        self.history: list[dict[str, float]] = []  # one entry per epoch or round

    def fit(self, train: Cases, validation: Cases | None) -> None:  # noqa: B027 - a rule has nothing to learn
        """Learn from `train`, and choose when to stop on `validation`, which is None in a refit."""

    @abstractmethod
    def score(self, batch: Batch) -> Floats:
        """(cases, slots). Higher is better, ties keep the shown order, and padding is ignored."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write what `fit` learnt. Config, schema and seed are already kept."""

    def load(self, folder: Path) -> None:  # noqa: B027
        """Read what `save` wrote."""

    def refit_config(self) -> C:
        """The settings that repeat this fit with no validation cases to stop on."""
        return self.config
