"""The conformance kit, which every built-in model passes. It needs no workspace, and takes seconds."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from models_py import Reranker
from sessrec.database import scratch_folder
from sessrec.registry import ModelType, make_config
from sessrec.testing.lists import PlantedLists
from sessrec.testing.sessions import PlantedSessions

__all__ = ["ConformanceError", "check_model"]


class ConformanceError(AssertionError):
    pass


def check_model(kind: ModelType, settings: Mapping[str, object] | None = None, *, learns: bool = True) -> None:
    """Raise a ConformanceError that names the first rule that the model breaks.

    A re-ranker must learn that the cheapest item is clicked, and a next-item model that each item has a usual
    successor. Pass `learns=False` for a fixed rule, or for a model that cannot see what it would need to.
    """
    config = make_config(kind.__name__, kind, settings or {})
    with scratch_folder() as scratch:
        data = PlantedLists(scratch) if issubclass(kind, Reranker) else PlantedSessions()

        def made() -> Any:
            return kind(config, data.schema, 1)

        def require(holds: object, rule: str) -> None:
            if not holds:
                raise ConformanceError(f"{kind.__name__} must {rule}.")

        def require_same(one: Any, other: Any, rule: str) -> None:
            require(one.shape == other.shape and np.allclose(one, other, 1e-3, 1e-4), f"give the same scores {rule}")

        data.fit(model := made())
        scores = data.scores(model)
        require(not np.isnan(scores).any(), "give scores that are numbers")
        require(not learns or data.quality(scores) > 0.8, "learn the planted pattern")
        require_same(scores, data.scores(model), "when it is asked twice")
        require_same(scores[:4], data.scores_alone(model, 4), "to a case alone and in a batch")
        require_same(scores, data.scores_padded(model), "however far a longer case pads the batch")
        require(not np.isnan(data.scores_unseen(model)).any(), "score ids that training did not have")
        (scratch / "model").mkdir()
        model.save(scratch / "model")
        (reloaded := made()).load(scratch / "model")
        require_same(scores, data.scores(reloaded), "after save and load")
        data.fit(again := made())
        require_same(scores, data.scores(again), "when it is trained again with the same seed")
