import keras
from keras import ops

from models_py.core.layers import Tensor
from models_py.core.sequential import Sequential, SequentialConfig


class Stamp(Sequential[SequentialConfig]):
    """Liu et al.'s (2018) attention over the session, multiplied by its last item."""

    config_type = SequentialConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        items, width, dense = inputs["items"], self.config.width, keras.layers.Dense
        vectors = self.embed(items)
        count = ops.maximum(ops.sum(ops.cast(items > 0, "float32"), axis=1), 1)
        last, mean = vectors[:, :1], ops.sum(vectors, axis=1, keepdims=True) / count[:, None, None]
        weights = dense(1)(ops.sigmoid(dense(width)(vectors) + dense(width)(last) + dense(width)(mean)))
        interest = dense(width, "tanh")(ops.sum(weights * vectors, axis=1) + mean[:, 0])
        return interest * dense(width, "tanh", bias_initializer="ones")(last[:, 0])
