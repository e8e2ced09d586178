import numpy as np

from models_py import Batch, Config, Reranker
from models_py.core.data import Floats


class Last(Reranker[Config]):
    """Baseline: the item that the session touched last, then the shown order."""

    parts = ()

    def score(self, batch: Batch) -> Floats:
        touched = batch.events.item_keys
        last_step = np.where(touched != 0, np.arange(touched.shape[1]), 0).argmax(axis=1)
        last_item = np.take_along_axis(touched, last_step[:, None], axis=1)
        is_last: Floats = (batch.candidates.item_keys == last_item).astype(np.float32)
        return is_last
