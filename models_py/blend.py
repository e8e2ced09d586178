import json
from pathlib import Path

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from models_py import Batch, Cases, Config, Reranker
from models_py.core.data import Floats, softmax
from models_py.core.reranker import Names


class BlendConfig(Config, frozen=True):
    # sessrec gives a model that has `runs` their scores as its features, as logarithms if they are probabilities.
    runs: Names = ()  # ids or names; by default the latest run of each model that learns
    most_slots: PositiveInt = 500_000
    pull: PositiveFloat = 30  # of the weights towards equal ones, as validation sets are small


class Blend(Reranker[BlendConfig]):
    """Combines runs: a softmax over their weighted scores, with the weights fitted on validation."""

    config_type = BlendConfig
    gives_probabilities = True

    def fit(self, train: Cases, validation: Cases | None) -> None:
        assert validation is not None, "the runs have seen the training cases, so only validation can weigh them"
        equal = np.full(len(self.config.runs), 1 / len(self.config.runs))
        self.weights = equal.copy()
        for _ in range(15):  # Newton's method, damped, on a convex loss
            gradient, hessian = self.config.pull * (self.weights - equal), self.config.pull * np.eye(len(equal))
            for batch, labels in validation.batches(1024):
                scores = self._scores(batch)
                shares = softmax(scores @ self.weights, labels.rivals)
                centred = scores - np.einsum("cs,csr->cr", shares, scores)[:, None]
                gradient -= centred[np.arange(len(scores)), labels.clicked].sum(axis=0)
                hessian += np.einsum("cs,csr,csq->rq", shares, centred, centred)
            step = np.linalg.solve(hessian, gradient)
            self.weights -= step / max(1, np.abs(step).max())
            if np.abs(step).max() < 1e-4:
                break
        self.history = [dict(zip(self.config.runs, self.weights.tolist(), strict=True))]

    def score(self, batch: Batch) -> Floats:
        return softmax(self._scores(batch) @ self.weights, batch.candidates.mask)

    def save(self, folder: Path) -> None:
        (folder / "weights.json").write_text(json.dumps(self.weights.tolist()))

    def load(self, folder: Path) -> None:
        self.weights = np.array(json.loads((folder / "weights.json").read_text()))

    def _scores(self, batch: Batch) -> Floats:
        return np.nan_to_num(batch.candidates.numbers(self.config.runs))
