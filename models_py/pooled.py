import keras
from keras import ops
from pydantic import PositiveInt

from models_py.core.layers import Tensor, distances, masked_softmax
from models_py.core.sequential import Sequential, SequentialConfig


class PooledConfig(SequentialConfig, frozen=True):
    width: PositiveInt = 128
    batch_size: PositiveInt = 1024


class Pooled(Sequential[PooledConfig]):
    """A weighted mean of the session's items, by their distance from its end. The first stage of `two-stage`."""

    config_type = PooledConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        items, width, layers = inputs["items"], self.config.width, keras.layers
        vectors = self.embed(items)
        last = vectors[:, :1]
        clues = layers.Dense(32)(vectors) + layers.Dense(32)(last) + distances(items, self.config.steps, 32)
        energy = layers.Dense(1)(ops.tanh(clues)) + 10 * distances(items, self.config.steps, 1)
        mean = ops.sum(masked_softmax(energy, items > 0) * vectors, axis=1)
        return mean + layers.Dense(width, kernel_initializer="zeros")(ops.concatenate([mean, last[:, 0]], axis=1))
