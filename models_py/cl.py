from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import RuleConfig, total


class Clicks(Reranker[RuleConfig]):
    """Baseline: the items that other sessions had clicked most."""

    config_type, parts = RuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        return total(self, batch, "global_clicks")
