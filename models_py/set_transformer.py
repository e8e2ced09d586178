from typing import Annotated, Any, ClassVar

import keras
import numpy as np
from keras import ops
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from models_py import Choice, Range, Space
from models_py.core.data import PARTS, Block, Feature, Floats
from models_py.core.layers import VERY_LOW, RowEncoder, Tensor, masked_mean
from models_py.core.neural import NeuralConfig, NeuralReranker, Rate


class SetTransformerConfig(NeuralConfig, frozen=True):
    epochs: PositiveInt = 30
    patience: PositiveInt = 3
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.002
    weight_decay: NonNegativeFloat = 0.05
    width: Annotated[int, Field(gt=0, multiple_of=2)] = 64
    layers: PositiveInt = 1
    dropout: Rate = 0.15
    input_dropout: Rate = 0.1
    # A network learns ids by heart, and the counters already speak for them. Larger vocabularies are left out.
    largest_vocabulary: PositiveInt = 200

    space: ClassVar[Space] = {
        "learning_rate": Range(3e-4, 0.01, log=True),
        "weight_decay": Range(0.001, 0.5, log=True),
        "width": Choice((32, 64, 96, 128)),
        "layers": Range(1, 3),
        "dropout": Range(0.0, 0.5),
        "input_dropout": Range(0.0, 0.4),
    }


class SetTransformer(NeuralReranker[SetTransformerConfig]):
    """Candidates attend to each other and to the session's steps. Takes lists of any length."""

    config_type = SetTransformerConfig
    compiles = True
    values_per_number = 4

    def numbers(self, block: Block, names: list[str]) -> Floats:
        """Quantiles blur the small values that matter most, such as one slot below, so two more views keep them."""
        quantiles, raw = block.quantiles(names), block.numbers(names)
        views = [2 * quantiles - 1, np.isnan(raw), np.tanh(raw), np.tanh(raw / 4)]
        return np.nan_to_num(np.concatenate(views, axis=2, dtype=np.float32))

    def optimizer(self) -> Any:
        return keras.optimizers.AdamW(
            self.config.learning_rate, self.config.weight_decay, use_ema=True, ema_momentum=0.99
        )

    def logits(self, inputs: dict[str, Tensor]) -> Tensor:
        config, layers = self.config, keras.layers
        encode = RowEncoder(self.schema, self._width)
        case, steps, slots = (
            layers.Dense(config.width)(layers.Dropout(config.input_dropout)(encode(inputs, part))) for part in PARTS
        )
        steps, slots = self._feed_forward(steps), self._feed_forward(slots + case)
        for _ in range(config.layers):
            slots, _ = self._attend(slots, slots, inputs["candidates_mask"])
            slots, weights = self._attend(slots, steps, inputs["events_mask"])
            slots = self._feed_forward(slots)
            self.step_weights = masked_mean(ops.swapaxes(weights, 1, 2), inputs["candidates_mask"])
        return layers.Dense(1, use_bias=False)(layers.LayerNormalization()(slots))[..., 0]

    def _attend(self, slots: Tensor, others: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """(cases, slots, width) after a look at (cases, others, width), and the weights of that look."""
        layers, width = keras.layers, self.config.width
        query, others = layers.LayerNormalization()(slots), layers.LayerNormalization()(others)
        energy = ops.einsum("bsd,bod->bso", layers.Dense(width // 2)(query), layers.Dense(width // 2)(others))
        weights = ops.softmax(ops.where(ops.expand_dims(mask, 1), energy * (width // 2) ** -0.5, VERY_LOW))
        seen = ops.matmul(weights, layers.Dense(width, kernel_initializer="zeros")(others))
        return slots + layers.Dropout(self.config.dropout)(seen), weights

    def _feed_forward(self, rows: Tensor) -> Tensor:
        layers, width = keras.layers, self.config.width
        hidden = layers.Dense(2 * width, activation="relu")(layers.LayerNormalization()(rows))
        return rows + layers.Dropout(self.config.dropout)(layers.Dense(width)(hidden))

    def _width(self, feature: Feature) -> int | None:
        return 4 if self.schema.size(feature) <= self.config.largest_vocabulary or feature.kind == "bag" else 0
