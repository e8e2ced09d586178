from models_py import Batch, Config, Reranker
from models_py.core.data import Floats
from models_py.core.reranker import HINDSIGHT


class LeakedClicks(Reranker[Config]):
    """Baseline that SEES THE FUTURE: the items with the most clicks in the whole log, the case's own included."""

    parts = ()
    sees_future = True

    def score(self, batch: Batch) -> Floats:
        return batch.candidates.numbers([HINDSIGHT])[..., 0]
