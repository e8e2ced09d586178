"""What a re-ranker must do."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, ClassVar, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, PositiveInt

from models_py.core.data import PARTS, Batch, Cases, Floats, Part, Schema
from models_py.core.explanation import effects_by_levelling
from models_py.core.model import Model, Settings


def _split(value: object) -> object:
    return [name.strip() for name in value.split(",") if name.strip()] if isinstance(value, str) else value


Listed = BeforeValidator(_split)  # on the command line: first,second
Names = Annotated[tuple[str, ...], Listed]
Variants = Mapping[str, Mapping[str, object]]
HINDSIGHT = "_clicks_in_whole_log"  # a number of the candidates, given only to a model that `sees_future`


class Config(Settings, frozen=True):
    """The settings that every re-ranker has."""

    only: Names = ()  # features or groups to keep; all of them if empty
    without: Names = ()  # features or groups to leave out
    most_slots: PositiveInt | None = None  # train on a sample of sessions with this many candidates in all
    last_clicks_only: bool = False  # train on each session's last click, and not on every click
    min_max: Names = ()  # features or groups that `Block.quantiles` scales by their range instead

    ablations: ClassVar[Variants] = {}  # the changed settings that `sessrec ablate` tries, by name


C = TypeVar("C", bound=Config)


class Reranker(Model[C, Schema]):
    """Scores the candidates of shown lists."""

    config_type: ClassVar[type[Settings]] = Config
    parts: ClassVar[tuple[Part, ...]] = PARTS  # the tables whose features it reads
    sees_future: ClassVar[bool] = False  # if so it is marked wherever it appears, and never predicts or serves

    def fit(self, train: Cases, validation: Cases | None) -> None:
        """Learn from `train`, and choose when to stop on `validation`, which is None in a refit."""

    def inherit(self, earlier: Self) -> None:
        """Before `fit` on later cases alone: start from what `earlier` learnt. Its items have the same codes here."""
        if type(self).fit is not Reranker.fit:
            raise NotImplementedError("its model has no `inherit` method")

    @abstractmethod
    def score(self, batch: Batch) -> Floats:
        """(cases, slots). Higher is better, ties keep the shown order, and padding is ignored."""

    def explain(self, batch: Batch) -> dict[str, Floats]:
        """By feature, (cases, slots): how much it raised each score, in log odds if scores are probabilities."""

        def score(changed: Batch) -> Floats:
            return np.log(self.score(changed) + np.float32(1e-9)) if self.gives_probabilities else self.score(changed)

        return effects_by_levelling(score, batch, self.schema.names("candidates", "number"))

    def attention(self, batch: Batch) -> Floats | None:
        """(cases, steps): the share of its attention that each step got, if the model has any."""
        return None

    def refit_config(self) -> C:
        """The settings that repeat this fit with no validation cases to stop on."""
        return self.config
