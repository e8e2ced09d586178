import keras
from keras import ops

from models_py.core.layers import Tensor, recurrent
from models_py.core.sequential import Sequential, SequentialConfig


class Narm(Sequential[SequentialConfig]):
    """Li et al.'s (2017) GRU, whose last state attends to the earlier ones."""

    config_type = SequentialConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        items, width, dense = inputs["items"], self.config.width, keras.layers.Dense
        states = recurrent(self.embed(items), items)
        weights = dense(1)(ops.sigmoid(dense(width)(states) + dense(width)(states[:, :1])))
        purpose = ops.sum(weights * ops.expand_dims(ops.cast(items > 0, "float32"), -1) * states, axis=1)
        return dense(width)(keras.layers.Dropout(self.config.dropout)(ops.concatenate([states[:, 0], purpose], axis=1)))
