import numpy as np

from models_py import Batch, Reranker
from models_py.core.data import Floats
from models_py.core.rules import TiedRuleConfig, in_order, popularity


class Last(Reranker[TiedRuleConfig]):
    """Baseline: the item that the session touched last, then the shown order.

    With ties=thesis it is the item of the very last step, if that has one, and then `s-pop`'s order.
    """

    config_type, parts = TiedRuleConfig, ("candidates",)

    def score(self, batch: Batch) -> Floats:
        touched, as_thesis = batch.events.item_keys, self.config.ties == "thesis"
        counted = batch.events.mask if as_thesis else touched != 0
        last_step = np.where(counted, np.arange(touched.shape[1]), 0).argmax(axis=1)
        last_item = np.take_along_axis(touched, last_step[:, None], axis=1)
        is_last: Floats = (batch.candidates.item_keys == last_item).astype(np.float32)
        if as_thesis:
            return in_order(is_last, popularity(self, batch, "local"), popularity(self, batch, "global"))
        return is_last
