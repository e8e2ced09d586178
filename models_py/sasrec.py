from keras import ops
from pydantic import PositiveInt

from models_py.core.layers import Tensor, distances, transformer
from models_py.core.sequential import Sequential, SequentialConfig


class SasRecConfig(SequentialConfig, frozen=True):
    layers: PositiveInt = 1
    heads: PositiveInt = 2


class SasRec(Sequential[SasRecConfig]):
    """Kang and McAuley's (2018) transformer, in which each item attends to those before it."""

    config_type = SasRecConfig

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        items, config = inputs["items"], self.config
        rows = self.embed(items) * config.width**0.5 + distances(items, config.steps, config.width)
        ago = ops.cumsum(ops.ones_like(items), axis=1)
        mask = ops.logical_and((items > 0)[:, None, :], ago[:, None, :] >= ago[:, :, None])
        return transformer(rows, mask, config.layers, config.heads, config.dropout, place=0)
