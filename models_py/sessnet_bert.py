from typing import ClassVar, TypeVar

import keras
import numpy as np
from keras import ops
from pydantic import PositiveFloat, PositiveInt

from models_py import Examples, Prefixes, Range, Space
from models_py.core.data import Codes
from models_py.core.layers import Tensor, distances, transformer
from models_py.core.neural import Rate
from models_py.core.sequential import Sequential, SequentialConfig
from models_py.core.sessions import Indexes

MASK = -1
LATER = 2  # places for items that came after the one to predict


class BertConfig(SequentialConfig, frozen=True):
    """The thesis's best: its Table 4.1, with the batch size of its Figure 4.4."""

    layers: PositiveInt = 4
    heads: PositiveInt = 2
    dropout: Rate = 0.1
    epochs: PositiveInt = 30
    batch_size: PositiveInt = 256
    learning_rate: PositiveFloat = 0.002
    masked_share: Rate = 0.1  # of the other items
    two_sided_share: Rate = 0.5  # of examples, which also show what came after the masked item

    space: ClassVar[Space] = SequentialConfig.space | {"layers": Range(1, 4), "masked_share": Range(0.0, 0.4)}


C = TypeVar("C", bound=BertConfig)


class SessNetBert(Sequential[C]):
    """SessNet's first stage (Nada, 2019): a bidirectional transformer trained to fill in masked items."""

    config_type = BertConfig
    short_lengths = (1, 3, 6, 11)

    def inputs(self, prefixes: Prefixes, length: int) -> dict[str, Codes]:
        front = np.zeros((len(prefixes), LATER + 1), np.int32)
        front[:, LATER] = MASK
        return {"items": np.hstack([front, prefixes.recent(length)])}

    def training_inputs(self, examples: Examples, which: Indexes, length: int) -> dict[str, Codes]:
        if getattr(self, "_examples", None) is not examples:
            self._examples, self._following = examples, examples.following(LATER)[:, ::-1]
        inputs = self.inputs(examples.prefixes[which], length)
        items, chance = inputs["items"], self.random.random
        items[:, :LATER] = self._following[which] * (chance((len(which), 1)) < self.config.two_sided_share)
        items[(chance(items.shape) < self.config.masked_share) & (items > 0)] = MASK
        return inputs

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        items, config = inputs["items"], self.config
        masks = keras.layers.Embedding(2, config.width)(ops.cast(ops.equal(items, MASK), "int32"))
        rows = self.embed(ops.maximum(items, 0)) + masks + distances(items, config.steps + LATER + 1, config.width)
        seen = ops.not_equal(items, 0)[:, None, :]
        return transformer(rows * config.width**0.5, seen, config.layers, config.heads, config.dropout, LATER)
