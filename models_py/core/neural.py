"""The inputs, training loop and storage that Keras re-rankers share."""

import logging
import math
import time
from abc import abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from models_py.core.data import LONGEST_LIST, PARTS, Batch, Block, Cases, Floats, Labels, Part, softmax
from models_py.core.devices import describe_devices, divisible, on_all_devices, training_step
from models_py.core.layers import Tensor, listwise_loss
from models_py.core.reranker import Config, Reranker

log = logging.getLogger("sessrec")
Rate = Annotated[float, Field(ge=0, lt=1)]
Arrays = dict[str, NDArray[Any]]


class NeuralConfig(Config, frozen=True):
    epochs: PositiveInt = 20  # at most
    patience: NonNegativeInt = 2  # epochs with no better validation loss before training stops
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 0.001
    balance_positions: bool = False  # weigh each case by how rarely its position is clicked


C = TypeVar("C", bound=NeuralConfig)


class NeuralReranker(Reranker[C]):
    """A subclass gives the network. It may see fewer slots than a list has; the rest then score zero."""

    gives_probabilities = True
    compiles: bool | str = "auto"
    values_per_number = 1
    by_length = False  # see `Cases.batches`
    step_weights: Tensor = None  # (cases, steps, 1), which `logits` sets if the network attends to steps

    @abstractmethod
    def logits(self, inputs: dict[str, Tensor]) -> Tensor:
        """(cases, slots), from `{part}_mask`, `{part}_numbers`, `{part}_category_{i}` and `{part}_bag_{i}`."""

    def padded_length(self, part: Part, length: int) -> int:
        """Few distinct shapes, because a compiled step is built anew for each."""
        return 1 if part == "cases" else _round_up(length)

    def numbers(self, block: Block, names: list[str]) -> Floats:
        """(cases, length, `values_per_number` * names), with no NaN."""
        return np.nan_to_num(block.quantiles(names), nan=-1)

    def optimizer(self) -> Any:
        return keras.optimizers.Adam(self.config.learning_rate)

    @cached_property
    def network(self) -> Any:
        keras.utils.set_random_seed(self.seed)
        shapes: dict[str, tuple[tuple[int | None, ...], str]] = {}
        for part in PARTS:
            shapes[f"{part}_mask"] = (None,), "bool"
            shapes[f"{part}_numbers"] = (
                (None, self.values_per_number * len(self.schema.of(part, "number")) + 1),
                "float32",
            )
            shapes |= {f"{part}_category_{i}": ((None,), "int32") for i in range(len(self.schema.of(part, "category")))}
            shapes |= {f"{part}_bag_{i}": ((None, None), "int32") for i in range(len(self.schema.of(part, "bag")))}
        inputs = {name: keras.Input(shape, dtype=dtype, name=name) for name, (shape, dtype) in shapes.items()}
        with on_all_devices():
            network = keras.Model(inputs, self.logits(inputs))
            network.compile(self.optimizer(), loss=listwise_loss, jit_compile=self.compiles)
        return network

    def fit(self, train: Cases, validation: Cases | None) -> None:
        self.device = describe_devices()
        log.info("%s parameters, on %s", f"{self.network.count_params():,}", self.device)
        shuffle = np.random.default_rng(self.seed)
        weights, step = self._position_weights(train), training_step(self.network)
        best_loss, best_epoch, best_weights = math.inf, 0, None
        for epoch in range(1, self.config.epochs + 1):
            started = time.perf_counter()
            loss = 0.0
            for batch, labels in train.batches(self.config.batch_size, shuffle, self.by_length):
                example = self._example(batch, labels, weights)
                loss += step(*example) * len(labels.clicked) / len(train)
            entry = {
                "epoch": epoch,
                "loss": float(loss),
                "cases_per_second": len(train) / (time.perf_counter() - started),
            }
            in_training = self.network.get_weights()
            if self.network.optimizer.use_ema:
                self.network.optimizer.finalize_variable_values(self.network.trainable_variables)
                # On JAX the two now share buffers, and scoring would free the optimizer's.
                self.network.set_weights(self.network.get_weights())
            if validation is not None:
                entry["validation_loss"] = self._loss(validation)
            self.note(entry)
            if validation is None or entry["validation_loss"] < best_loss:
                best_loss, best_epoch, best_weights = entry.get("validation_loss", 0), epoch, self.network.get_weights()
            elif epoch - best_epoch >= self.config.patience:
                break
            self.network.set_weights(in_training)
        if best_weights is not None:
            self.network.set_weights(best_weights)

    def inherit(self, earlier: Self) -> None:
        copy_weights(earlier.network, self.network)

    def score(self, batch: Batch) -> Floats:
        inputs = self._inputs(batch)
        mask = inputs["candidates_mask"]
        logits = self.network.predict_on_batch(inputs)[: len(mask)]  # mirrored devices each give a copy
        return resized(softmax(logits, mask), batch.candidates.mask.shape)

    def attention(self, batch: Batch) -> Floats | None:
        inputs = self.network.input
        if self.step_weights is None:
            return None
        weights = ops.convert_to_numpy(keras.Model(inputs, self.step_weights)(self._inputs(batch)))
        return resized(weights[..., 0].astype(np.float32), batch.events.mask.shape) * batch.events.mask

    def save(self, folder: Path) -> None:
        save_weights(self.network, folder)

    def load(self, folder: Path) -> None:
        self.device = describe_devices()
        load_weights(self.network, folder)

    def refit_config(self) -> C:
        best = min(self.history, key=lambda entry: entry["validation_loss"])
        return self.config.model_copy(update={"epochs": int(best["epoch"])})

    def _loss(self, cases: Cases) -> float:
        total = 0.0
        for batch, labels in cases.batches(self.config.batch_size, by_length=self.by_length):
            scores = self.score(batch) * labels.rivals
            clicked = scores[np.arange(len(scores)), labels.clicked] / np.maximum(scores.sum(axis=1), 1e-30)
            total -= float(np.log(np.maximum(clicked, 1e-15)).sum())
        return total / len(cases)

    def _position_weights(self, cases: Cases) -> Floats:
        if not self.config.balance_positions:
            return np.ones(LONGEST_LIST, np.float32)
        clicks = np.bincount(np.concatenate([labels.clicked for _, labels in cases.batches(4096)]))
        weights: Floats = (len(cases) / np.count_nonzero(clicks) / np.maximum(clicks, 1)).astype(np.float32)
        return weights

    def _example(self, batch: Batch, labels: Labels, weights: Floats) -> tuple[Arrays, Floats]:
        """The target is as `listwise_loss` takes it."""
        inputs = self._inputs(batch)
        target = labels.rivals.astype(np.float32)
        target[np.arange(len(target)), labels.clicked] = 1 + weights[labels.clicked]
        return inputs, resized(target, inputs["candidates_mask"].shape)

    def _inputs(self, batch: Batch) -> Arrays:
        inputs: Arrays = {}
        cases = divisible(_round_up(len(batch.cases.mask)))
        for part in PARTS:
            block = batch.block(part)
            shape = (cases, self.padded_length(part, block.mask.shape[1]))
            # The last number tells a row from padding, and keeps a table with no numbers from being empty.
            numbers = self.numbers(block, self.schema.names(part, "number"))
            arrays: Arrays = {"mask": block.mask, "numbers": np.dstack([numbers, block.mask.astype(np.float32)])}
            for i, name in enumerate(self.schema.names(part, "category")):
                arrays[f"category_{i}"] = block.category(name)
            for i, name in enumerate(self.schema.names(part, "bag")):
                bag = block.bag(name)
                arrays[f"bag_{i}"] = resized(
                    bag, (*bag.shape[:2], 16 if bag.shape[2] <= 16 else _round_up(bag.shape[2], 128))
                )
            inputs |= {f"{part}_{name}": resized(array, shape) for name, array in arrays.items()}
            # cuDNN cannot take a row that is all padding, so a session with no steps gets one blank step.
            inputs[f"{part}_mask"][:, 0] = True
        return inputs


def save_weights(network: Any, folder: Path) -> None:
    np.savez(folder / "weights.npz", *network.get_weights())


def load_weights(network: Any, folder: Path) -> None:
    with np.load(folder / "weights.npz", allow_pickle=False) as weights:
        network.set_weights([weights[name] for name in weights.files])


def copy_weights(source: Any, target: Any, codes: NDArray[np.int64] | None = None) -> None:
    """A table of embeddings may have grown. Its old rows go to `codes`, or else come first."""
    if len(source.weights) != len(target.weights):
        raise ValueError("these settings give its network other layers")
    weights = [np.array(each) for each in target.get_weights()]
    for old, new, variable in zip(source.get_weights(), weights, target.weights, strict=True):
        if old.shape == new.shape:
            new[...] = old
        elif (
            variable.name == "embeddings"
            and old.shape[1:] == new.shape[1:]
            and (codes is None or len(codes) == len(old))
        ):
            new[slice(len(old)) if codes is None else codes] = old
        else:
            raise ValueError("these settings give its network another shape")
    target.set_weights(weights)


def _round_up(length: int, smallest: int = 8) -> int:
    """The next of 8, 16, 25, 32, 64, 128, ...: 25 is the usual length of a list and of a case's steps."""
    return 25 if smallest < length <= 25 and length > 16 else max(smallest, 1 << (length - 1).bit_length())


def resized(array: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """A copy, cut or padded with zeros on its leading axes."""
    resized = np.zeros((*shape, *array.shape[len(shape) :]), array.dtype)
    shared = tuple(slice(min(old, new)) for old, new in zip(array.shape, shape, strict=False))
    resized[shared] = array[shared]
    return resized
