import numpy as np

from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import RuleConfig


class Price(Reranker[RuleConfig]):
    """Baseline: the cheapest item first, and those with no price last."""

    config_type, parts = RuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        if "price" not in self.schema.names("candidates", "number"):
            return np.zeros(batch.candidates.mask.shape, np.float32)
        return np.nan_to_num(-batch.candidates.numbers(["price"])[..., 0], nan=-np.inf)
