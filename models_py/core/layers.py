"""Layers that the neural models share. Masks are passed by hand, so that none is lost on the way."""

import warnings
from collections.abc import Callable
from typing import Any

import keras
from keras import ops

from models_py.core.data import MISSING, Feature, Part, Schema

Tensor = Any
VERY_LOW = -1e9

# A recurrent layer uses the mask that it is given, and then warns that it does not pass it on.
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask attached", module="keras")


def listwise_loss(target: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy of the clicked slot (2) among its rivals (1). A row of zeros is padding, and costs nothing."""
    log_probabilities = ops.log_softmax(ops.where(target > 0, logits, VERY_LOW))
    clicked = ops.cast(target > 1, logits.dtype)
    return -ops.sum(clicked * log_probabilities) / ops.maximum(ops.sum(clicked), 1)


def attention_pool(states: Tensor, mask: Tensor, width: int) -> Tensor:
    """Hierarchical attention, (cases, steps, d) to (cases, d): step j weighs softmax(u . tanh(W h_j + b))."""
    energy = keras.layers.Dense(1, use_bias=False)(keras.layers.Dense(width, activation="tanh")(states))
    return ops.sum(masked_softmax(energy, mask) * states, axis=1)


class RowEncoder:
    """Joins the features of a table's rows into vectors. Columns with one vocabulary share one embedding."""

    def __init__(self, schema: Schema, width_of: Callable[[Feature], int | None]) -> None:
        """`width_of` gives a feature's embedding width, 0 to leave a category out, or None for a one-hot vector."""
        self.schema, self.width_of = schema, width_of
        self.embeddings: dict[str | None, Any] = {}

    def __call__(self, inputs: dict[str, Tensor], part: Part) -> Tensor:
        """(cases, length, width)."""
        pieces = [inputs[f"{part}_numbers"]]
        for i, feature in enumerate(self.schema.of(part, "category")):
            if self.width_of(feature) != 0:
                pieces.append(self._embed(feature, inputs[f"{part}_category_{i}"]))
        for i, feature in enumerate(self.schema.of(part, "bag")):
            codes = inputs[f"{part}_bag_{i}"]
            present = ops.expand_dims(ops.cast(ops.not_equal(codes, MISSING), "float32"), -1)
            total = ops.sum(self._embed(feature, codes) * present, axis=2)
            pieces.append(total / ops.maximum(ops.sum(present, axis=2), 1))
        return ops.concatenate(pieces, axis=-1)

    def _embed(self, feature: Feature, codes: Tensor) -> Tensor:
        size, width = self.schema.size(feature), self.width_of(feature)
        if width is None:
            return ops.one_hot(codes, size)
        if feature.vocabulary not in self.embeddings:
            self.embeddings[feature.vocabulary] = keras.layers.Embedding(size, width)
        return self.embeddings[feature.vocabulary](codes)


def masked_softmax(energy: Tensor, mask: Tensor) -> Tensor:
    """Over axis 1 of (cases, length, heads), for a (cases, length) mask."""
    return ops.softmax(ops.where(ops.expand_dims(mask, -1), energy, VERY_LOW), axis=1)


def distances(items: Tensor, steps: int, width: int) -> Tensor:
    """(cases, length, width): a learnt vector for each place along axis 1."""
    return keras.layers.Embedding(steps, width)(ops.cumsum(ops.ones_like(items), axis=1) - 1)


def transformer(rows: Tensor, mask: Tensor, layers: int, heads: int, dropout: float) -> Tensor:
    """(cases, length, width) to the same. `mask` is (cases, 1 or length, length): which rows each may see."""
    width = rows.shape[-1]
    for _ in range(layers):
        normal = keras.layers.LayerNormalization()(rows)
        seen = keras.layers.MultiHeadAttention(heads, width // heads)(normal, normal, attention_mask=mask)
        rows = rows + keras.layers.Dropout(dropout)(seen)
        hidden = keras.layers.Dense(2 * width, activation="gelu")(keras.layers.LayerNormalization()(rows))
        rows = rows + keras.layers.Dropout(dropout)(keras.layers.Dense(width)(hidden))
    return keras.layers.LayerNormalization()(rows)


def recurrent(vectors: Tensor, items: Tensor) -> Tensor:
    """A GRU's states, (cases, length, width), with the latest first as `vectors` are."""
    gru = keras.layers.GRU(vectors.shape[-1], return_sequences=True, use_cudnn=False)
    return ops.flip(gru(ops.flip(vectors, 1), mask=ops.flip(items > 0, 1)), 1)
