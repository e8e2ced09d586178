from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import RuleConfig, popularity


class ListPopular(Reranker[RuleConfig]):
    """Baseline: the sum of an item's views, clicks, interactions and seconds of dwell in other sessions."""

    config_type, parts = RuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        return popularity(self, batch, "global")
