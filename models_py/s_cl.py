from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import TiedRuleConfig, in_order, total


class SessionClicks(Reranker[TiedRuleConfig]):
    """Baseline: the items that the session had clicked most. With ties=thesis, `cl` breaks ties."""

    config_type, parts = TiedRuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        own = total(self, batch, "local_clicks")
        return in_order(own, total(self, batch, "global_clicks")) if self.config.ties == "thesis" else own
