"""The output head and training loop that neural next-item models share. A subclass gives the encoder."""

import time
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeVar

import keras
import numpy as np
from keras import ops
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from models_py.core.data import Codes, Floats
from models_py.core.devices import Step, describe_devices, divisible, on_all_devices, training_step
from models_py.core.layers import VERY_LOW, Tensor
from models_py.core.model import Settings
from models_py.core.neural import Arrays, Rate, copy_weights, load_weights, resized, save_weights
from models_py.core.recommender import Recommender, Wanted, ranks
from models_py.core.sessions import Examples, Indexes, Prefixes
from models_py.core.space import Choice, Range, Space

ITEMS_PER_CASE = 200  # at most, in a step: Adam visits every item, so a larger catalogue gets larger batches


class SequentialConfig(Settings, frozen=True):
    width: PositiveInt = 100
    steps: PositiveInt = 20  # the latest items that the encoder sees
    dropout: Rate = 0.25
    scale: PositiveFloat = 14  # of the cosine between a session and an item
    loss: Literal["softmax", "bpr-max", "top1-max"] = "softmax"
    negatives: PositiveInt = 4096  # drawn for each batch
    epochs: PositiveInt = 15  # at most
    patience: NonNegativeInt = 1  # epochs with no better validation MRR before training stops
    minutes: PositiveFloat | None = None  # no epoch begins after this long
    batch_size: PositiveInt = 512
    learning_rate: PositiveFloat = 0.003
    decay: PositiveFloat = 0.7  # of the learning rate, each epoch

    space: ClassVar[Space] = {
        "width": Choice((32, 64, 100, 128, 192, 256)),
        "dropout": Range(0.0, 0.6),
        "scale": Range(6.0, 24.0),
        "learning_rate": Range(5e-4, 0.02, log=True),
        "decay": Range(0.5, 1.0),
    }


C = TypeVar("C", bound=SequentialConfig)


class Sequential(Recommender[C]):
    input_names: tuple[str, ...] = ("items",)
    short_lengths: tuple[int, ...] = (2, 6)  # most prefixes are short, so they get batches of their own

    @abstractmethod
    def encode(self, inputs: dict[str, Tensor]) -> Tensor:
        """(cases, width), from `items`, which is (cases, length) with the latest first. See `embed`."""

    def inputs(self, prefixes: Prefixes, length: int) -> dict[str, Codes]:
        """Each is (cases, some length)."""
        return {"items": prefixes.recent(length)}

    def reads_users(self) -> bool:
        return len(self.input_names) > 1

    def training_inputs(self, examples: Examples, which: Indexes, length: int) -> dict[str, Codes]:
        return self.inputs(examples.prefixes[which], length)

    def embed(self, items: Tensor, dropout: bool = True) -> Tensor:
        """Unit vectors, tied to the output. Padding and newer items are zero."""
        vectors = ops.normalize(self.table(items)) * ops.expand_dims(ops.cast(items > 0, "float32"), -1)
        return keras.layers.Dropout(self.config.dropout)(vectors) if dropout else vectors

    @cached_property
    def table(self) -> Any:
        start = keras.initializers.RandomNormal(stddev=0.5 * self.config.width**-0.5)
        return keras.layers.Embedding(self.schema.size, self.config.width, embeddings_initializer=start)

    @cached_property
    def encoder(self) -> Any:
        keras.utils.set_random_seed(self.seed)
        self.device = describe_devices()
        with on_all_devices():
            inputs = {name: keras.Input((None,), dtype="int32", name=name) for name in self.input_names}
            encoder = keras.Model(inputs, ops.normalize(self.encode(inputs)))
            encoder.compile(jit_compile=True)
        return encoder

    @cached_property
    def trainer(self) -> Any:
        encoder = self.encoder
        with on_all_devices():
            trainer = SampledLoss(encoder, self.table, self.config)
            trainer.compile(keras.optimizers.Adam(), loss=lambda _, losses: losses, jit_compile=True)
        return trainer

    @cached_property
    def step(self) -> Step:
        return training_step(self.trainer)

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        config, began, best, best_weights = self.config, time.perf_counter(), (-1.0, 0), None
        self.random = np.random.default_rng(self.seed)
        self._count(train)
        for epoch in range(1, config.epochs + 1):
            started = time.perf_counter()
            loss = self._epoch(train, np.arange(len(train)), config.learning_rate * config.decay ** (epoch - 1))
            speed = len(train) / (time.perf_counter() - started)
            rank = ranks(self.recommend(validation.prefixes, Wanted(20)), validation.targets)
            scores = {
                "validation_mrr@20": float(np.mean(1 / rank)),
                "validation_hit_rate@20": float(np.mean(rank <= 20)),
            }
            self.note(
                {
                    "epoch": epoch,
                    "loss": loss,
                    "cases_per_second": speed,
                    **scores,
                    "seconds": time.perf_counter() - began,
                }
            )
            if (quality := sum(scores.values())) > best[0]:
                best, best_weights = (quality, epoch), self.encoder.get_weights()
            elif epoch - best[1] >= config.patience:
                break
            if config.minutes and time.perf_counter() - began > 60 * config.minutes:
                break
        self.encoder.set_weights(best_weights)
        self._refresh()

    def update(self, everything: Examples, new: int) -> None:
        """Two passes over the new examples, each with as many old ones so that those are not forgotten."""
        self._count(everything)
        old = len(everything) - new
        for share in (0.4, 0.15):
            which = np.append(self.random.permutation(old)[:new], np.arange(old, len(everything)))
            self._epoch(everything, which, share * self.config.learning_rate)

    def inherit(self, earlier: Self, codes: Indexes, learnt: Examples) -> None:
        self.random = np.random.default_rng(self.seed)
        copy_weights(earlier.encoder, self.encoder, codes)
        self.counts = np.zeros(self.schema.size, np.int64)
        self.counts[codes] = earlier.counts
        self._refresh()

    def score(self, prefixes: Prefixes) -> Floats:
        return self.logits(self.queries(prefixes))

    def logits(self, queries: Floats) -> Floats:
        scores: Floats = queries @ self.vectors.T
        scores[:, self.unseen] = -np.inf
        return scores

    def queries(self, prefixes: Prefixes) -> Floats:
        """(cases, width), scaled so that the product with `vectors` is the logit."""
        queries = np.zeros((len(prefixes), self.config.width), np.float32)
        for which, length in self._batches(prefixes, np.arange(len(prefixes)), 128):
            inputs = self._known(self.inputs(prefixes[which], length), divisible(128))
            queries[which] = self.encoder.predict_on_batch(inputs)[: len(which)]
        return queries * np.float32(self.config.scale)

    def save(self, folder: Path) -> None:
        save_weights(self.encoder, folder)
        np.save(folder / "counts.npy", self.counts)

    def load(self, folder: Path) -> None:
        load_weights(self.encoder, folder)
        self.counts = np.load(folder / "counts.npy")
        self._refresh()

    def _count(self, examples: Examples) -> None:
        seen = np.append(examples.targets, examples.prefixes.recent(1))
        self.counts = np.bincount(seen, minlength=self.schema.size)

    def _refresh(self) -> None:
        vectors = ops.convert_to_numpy(self.table.embeddings)
        self.vectors, self.unseen = (
            vectors / np.linalg.norm(vectors, axis=1, keepdims=True),
            np.flatnonzero(self.counts == 0),
        )

    def _known(self, inputs: dict[str, Codes], cases: int) -> Arrays:
        """An item that training has not seen is as good as padding. Negative codes are a subclass's own."""
        is_known = np.append(self.counts > 0, False)
        known = {
            name: codes * (is_known[np.clip(codes, 0, self.schema.size)] | (codes < 0))
            for name, codes in inputs.items()
        }
        return {name: resized(codes.astype(np.int32), (cases,)) for name, codes in known.items()}

    def _batches(self, prefixes: Prefixes, which: Indexes, size: int) -> Iterator[tuple[Indexes, int]]:
        lengths = [*(length for length in self.short_lengths if length < self.config.steps), self.config.steps]
        buckets = np.searchsorted(lengths[:-1], prefixes.lengths[which])
        for bucket, length in enumerate(lengths):
            alike = which[buckets == bucket]
            yield from ((alike[first : first + size], length) for first in range(0, len(alike), size))

    def _epoch(self, examples: Examples, which: Indexes, learning_rate: float) -> float:
        enough_steps = max(16, 1 << (len(examples) // 200).bit_length())  # for a small log
        size = divisible(min(max(self.config.batch_size, self.schema.size // ITEMS_PER_CASE), enough_steps))
        batches = list(self._batches(examples.prefixes, self.random.permutation(which), size))
        # With each draw's log chance taken off its logit, the sample estimates the full softmax.
        chances = np.sqrt(self.counts) / np.sqrt(self.counts).sum()
        cumulative, each = np.cumsum(chances), -(-min(self.config.negatives, self.schema.size) // size)
        self.trainer.optimizer.learning_rate = learning_rate
        total = 0.0
        for index in self.random.permutation(len(batches)):
            cases, length = batches[index]
            strata = (np.arange(size * each) + self.random.random(size * each)) / (size * each)
            negatives = np.searchsorted(cumulative, strata * cumulative[-1]).astype(np.int32).reshape(size, each)
            inputs = self._known(
                self.training_inputs(examples, cases, length) | {"targets": examples.targets[cases]}, size
            )
            inputs |= {
                "negatives": negatives,
                "log_chances": np.log(chances[negatives], dtype=np.float32),
            }
            total += self.step(inputs, np.zeros(size, np.float32)) * size
        self._refresh()
        return total / len(which)


class SampledLoss(keras.Model):  # type: ignore[misc]
    """Each case's loss against one shared sample of negatives. Target 0 is padding."""

    def __init__(self, encoder: Any, table: Any, config: SequentialConfig) -> None:
        super().__init__()
        self.encoder, self.table, self.settings = encoder, table, config
        self.built = True

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        targets, negatives = inputs["targets"], ops.reshape(inputs["negatives"], (-1,))
        queries = self.settings.scale * self.encoder(
            {name: inputs[name] for name in self.encoder.input}, training=training
        )
        right = ops.sum(queries * ops.normalize(self.table(targets)), axis=1)
        wrong = ops.matmul(queries, ops.transpose(ops.normalize(self.table(negatives))))
        is_rival = ops.not_equal(targets[:, None], negatives[None, :])
        if self.settings.loss == "softmax":
            # Logits are at most `scale`, so their exponentials are safe to sum as they are.
            odds = ops.exp(wrong - ops.reshape(inputs["log_chances"], (1, -1)))
            losses = ops.log(ops.mean(ops.where(is_rival, odds, 0), axis=1) + ops.exp(right)) - right
        else:  # Hidasi and Karatzoglou (2018): each negative weighs as much as it is likely to be the best of them
            weights, margins = ops.softmax(ops.where(is_rival, wrong, VERY_LOW)), right[:, None] - wrong
            if self.settings.loss == "bpr-max":
                losses = -ops.log(ops.sum(weights * ops.sigmoid(margins), axis=1) + 1e-12)
            else:
                losses = ops.sum(weights * (ops.sigmoid(-margins) + ops.sigmoid(wrong**2)), axis=1)
        return ops.where(targets > 0, losses, 0)[:, None]
