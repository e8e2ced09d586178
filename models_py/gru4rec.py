import keras

from models_py.core.layers import Tensor, recurrent
from models_py.core.sequential import Sequential, SequentialConfig


class Gru4Rec(Sequential[SequentialConfig]):
    """Hidasi et al.'s (2016) GRU over the session. With loss=bpr-max or top1-max it is GRU4Rec+."""

    config_type = SequentialConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        return keras.layers.Dense(self.config.width)(recurrent(self.embed(inputs["items"]), inputs["items"])[:, 0])
