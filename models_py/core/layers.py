"""Layers that the neural models share. Masks are passed by hand, so that none is lost on the way."""

import warnings
from collections.abc import Callable
from typing import Any, Literal

import keras
from keras import ops

from models_py.core.data import MISSING, Feature, Part, Schema

Tensor = Any
Attention = Literal["additive", "dot", "scaled-dot", "hierarchical"]
VERY_LOW = -1e9

# A recurrent layer uses the mask that it is given, and then warns that it does not pass it on.
warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask attached", module="keras")
# TensorFlow's, for a large catalogue, whose dense gradient is meant.
warnings.filterwarnings("ignore", "Converting sparse IndexedSlices")


def listwise_loss(target: Tensor, logits: Tensor) -> Tensor:
    """Cross-entropy of the clicked slot (1 + the case's weight) among its rivals (1). A row of zeros is padding."""
    log_probabilities = ops.log_softmax(ops.where(target > 0, logits, VERY_LOW))
    cases = ops.sum(ops.cast(target > 1, logits.dtype))
    return -ops.sum(ops.relu(target - 1) * log_probabilities) / ops.maximum(cases, 1)


def attention_weights(states: Tensor, mask: Tensor, kind: Attention, width: int) -> Tensor:
    """(cases, steps, 1), from (cases, steps, d). Padding gets no weight and gives none.

    Hierarchical attention weighs step j by softmax(u . tanh(W h_j + b)). In the others every step attends to every
    step, and the rows of that matrix are averaged.
    """
    dense = keras.layers.Dense
    if kind == "hierarchical":
        return masked_softmax(dense(1, use_bias=False)(dense(width, activation="tanh")(states)), mask)
    keys, queries = dense(width)(states), dense(width)(states)
    if kind == "additive":
        energy = dense(1, use_bias=False)(ops.tanh(keys[:, :, None] + queries[:, None]))[..., 0]
    else:
        energy = ops.einsum("bkd,bqd->bkq", keys, queries) * (width**-0.5 if kind == "scaled-dot" else 1)
    return masked_mean(masked_softmax(energy, mask), mask)


def masked_mean(weights: Tensor, mask: Tensor) -> Tensor:
    """(cases, rows, length) to (cases, rows, 1), for a (cases, length) mask."""
    present = ops.cast(mask, weights.dtype)[:, None, :]
    return ops.sum(weights * present, axis=2, keepdims=True) / ops.sum(present, axis=2, keepdims=True)


class RowEncoder:
    """Joins the features of a table's rows into vectors. Columns with one vocabulary share one embedding."""

    def __init__(self, schema: Schema, width_of: Callable[[Feature], int | None]) -> None:
        """`width_of` gives a feature's embedding width, 0 to leave it out, or None for a one-hot vector."""
        self.schema, self.width_of = schema, width_of
        self.embeddings: dict[str | None, Any] = {}

    def __call__(self, inputs: dict[str, Tensor], part: Part, with_numbers: bool = True) -> Tensor:
        """(cases, length, width)."""
        pieces = [inputs[f"{part}_numbers"] if with_numbers else inputs[f"{part}_numbers"][..., -1:]]
        for i, feature in enumerate(self.schema.of(part, "category")):
            if self.width_of(feature) != 0:
                pieces.append(self._embed(feature, inputs[f"{part}_category_{i}"]))
        for i, feature in enumerate(self.schema.of(part, "bag")):
            if self.width_of(feature) == 0:
                continue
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


def transformer(rows: Tensor, mask: Tensor, layers: int, heads: int, dropout: float, place: int) -> Tensor:
    """(cases, length, width) to (cases, width), the output at one place.

    `mask` is (cases, 1 or length, length): which rows each may see.
    """
    width = rows.shape[-1]
    for layer in range(1, layers + 1):
        queries = normal = keras.layers.LayerNormalization()(rows)
        if layer == layers:
            rows, queries = rows[:, place : place + 1], normal[:, place : place + 1]
            mask = mask if mask.shape[1] == 1 else mask[:, place : place + 1]
        seen = keras.layers.MultiHeadAttention(heads, width // heads)(queries, normal, attention_mask=mask)
        rows = rows + keras.layers.Dropout(dropout)(seen)
        hidden = keras.layers.Dense(2 * width, activation="gelu")(keras.layers.LayerNormalization()(rows))
        rows = rows + keras.layers.Dropout(dropout)(keras.layers.Dense(width)(hidden))
    return keras.layers.LayerNormalization()(rows)[:, 0]


def recurrent(vectors: Tensor, items: Tensor) -> Tensor:
    """A GRU's states, (cases, length, width), with the latest first as `vectors` are."""
    gru = keras.layers.GRU(vectors.shape[-1], return_sequences=True, use_cudnn=False)
    return ops.flip(gru(ops.flip(vectors, 1), mask=ops.flip(items > 0, 1)), 1)
