import keras
from keras import ops
from pydantic import PositiveInt

from models_py.core.layers import Tensor
from models_py.core.sequential import Sequential, SequentialConfig


class FpmcConfig(SequentialConfig, frozen=True):
    steps: PositiveInt = 1


class Fpmc(Sequential[FpmcConfig]):
    """Rendle et al.'s (2010) factorised Markov chain. Sessions are anonymous, so it has no user term."""

    config_type = FpmcConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        last = inputs["items"][:, :1]
        outgoing = keras.layers.Embedding(self.schema.size, self.config.width, embeddings_initializer="zeros")(last)
        return ops.sum(self.embed(last) + outgoing, axis=1)
