from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import TiedRuleConfig, in_order, popularity


class ListSessionPopular(Reranker[TiedRuleConfig]):
    """Baseline: the sum that `pop` takes, within the session. With ties=thesis, `pop` breaks ties."""

    config_type, parts = TiedRuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        own = popularity(self, batch, "local")
        return in_order(own, popularity(self, batch, "global")) if self.config.ties == "thesis" else own
