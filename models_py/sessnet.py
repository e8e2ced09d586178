from functools import cached_property
from typing import Annotated, Any

import keras
from keras import ops
from pydantic import PositiveInt

from models_py import Examples, Prefixes
from models_py.core.data import Codes
from models_py.core.layers import VERY_LOW, Tensor
from models_py.core.reranker import Listed
from models_py.core.sequential import Sequential
from models_py.sessnet_bert import BertConfig, SessNetBert


class SessNetConfig(BertConfig, frozen=True):
    profile_units: Annotated[tuple[PositiveInt, ...], Listed] = (1024, 512, 256)
    use_history: bool = True  # without it the profile has the current session alone
    joint: bool = False  # whether the second stage goes on training the first one's embeddings


class SessNet(Sequential[SessNetConfig]):
    """SessNet (Nada, 2019): a profile of the user and the session, over the embeddings of `sessnet-bert`."""

    config_type = SessNetConfig
    input_names = ("items", "earlier")
    first: SessNetBert[SessNetConfig] | None = None  # it is not stored, so a continued model trains jointly

    def inputs(self, prefixes: Prefixes, length: int) -> dict[str, Codes]:
        return {"items": prefixes.recent(length), "earlier": prefixes.earlier(50) * self.config.use_history}

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        self.first = SessNetBert(self.config, self.schema, self.seed)
        self.first.fit(train, validation, spare)
        self.history += self.first.history
        self._take_embeddings(self.first)
        super().fit(train, validation, spare)

    def update(self, everything: Examples, new: int) -> None:
        if self.first and not self.config.joint:  # only the first stage can then learn the newest items
            self.first.update(everything, new)
            self._take_embeddings(self.first)
        super().update(everything, new)

    @cached_property
    def trainer(self) -> Any:
        self.table.trainable = self.config.joint or not self.first
        return super().trainer

    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        # A maximum over each earlier session and then over the sessions is one maximum over their items.
        user = ops.concatenate([inputs["items"], inputs["earlier"]], axis=1)
        profile = ops.concatenate(
            [self._maximum(items) for items in (user, inputs["earlier"], inputs["items"])], axis=1
        )
        for units in self.config.profile_units:
            profile = keras.layers.Dropout(self.config.dropout)(keras.layers.Dense(units, "relu")(profile))
        # The thesis's 64 outputs are read as a projection, which is scored against the item embeddings.
        return keras.layers.Dense(self.config.width, use_bias=False)(keras.layers.Dense(64)(profile))

    def _take_embeddings(self, first: SessNetBert[SessNetConfig]) -> None:
        self.encoder.get_layer(self.table.name).set_weights(first.table.get_weights())

    def _maximum(self, items: Tensor) -> Tensor:
        largest = ops.max(ops.where(ops.expand_dims(items > 0, -1), self.embed(items, dropout=False), VERY_LOW), axis=1)
        return ops.where(largest > -2, largest, 0) * self.config.width**0.5
