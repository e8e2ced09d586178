"""What a model is given: a schema, and batches of padded arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

Floats = NDArray[np.float32]
Codes = NDArray[np.int32]
Mask = NDArray[np.bool_]
Kind = Literal["number", "category", "bag"]
Part = Literal["cases", "events", "candidates"]

PARTS: tuple[Part, ...] = ("cases", "events", "candidates")
LONGEST_LIST = 1000  # staging refuses a longer one
MISSING = 0  # the code of a null, and of padding
UNSEEN = 1  # the code of a value that training did not have


class Feature(BaseModel, frozen=True):
    """One SQL column. Columns with the same `vocabulary` share their codes."""

    part: Part
    name: str
    kind: Kind
    group: str
    vocabulary: str | None = None
    common_codes: tuple[int, ...] = ()  # of a bag: its commonest values in training, for models that need columns


class Schema(BaseModel, frozen=True):
    """The features of a run, and the sizes that its training cases had."""

    features: tuple[Feature, ...]
    vocabulary_sizes: dict[str, int]
    longest_list: int

    def of(self, part: Part, kind: Kind) -> list[Feature]:
        return [feature for feature in self.features if (feature.part, feature.kind) == (part, kind)]

    def names(self, part: Part, kind: Kind) -> list[str]:
        return [feature.name for feature in self.of(part, kind)]

    def size(self, feature: Feature) -> int:
        """How many codes a category or bag has, MISSING and UNSEEN included."""
        return self.vocabulary_sizes[feature.vocabulary or ""]


class Block(Protocol):
    """The rows of one table for a batch, in order and padded on the right to (cases, length).

    Length is 1 for the cases themselves, and never 0.
    """

    @property
    def mask(self) -> Mask:
        """(cases, length), false on padding."""

    @property
    def item_keys(self) -> NDArray[np.uint64]:
        """(cases, length): equal for equal items, seen in training or not, and 0 for none. Not a feature."""

    def numbers(self, names: Sequence[str]) -> Floats:
        """(cases, length, names) as SQL gave them. Nulls and padding are NaN."""

    def quantiles(self, names: Sequence[str]) -> Floats:
        """As `numbers`, mapped to [0, 1] by their distribution in training."""

    def category(self, name: str) -> Codes:
        """(cases, length)."""

    def bag(self, name: str) -> Codes:
        """(cases, length, largest bag), padded with MISSING."""


@dataclass(frozen=True)
class Labels:
    clicked: Codes  # (cases,): the clicked slot, from 0
    rivals: Mask  # (cases, slots): the slots it competes with and itself, so not the list's other clicks


@dataclass(frozen=True)
class Batch:
    cases: Block
    events: Block
    candidates: Block

    def block(self, part: Part) -> Block:
        return {"cases": self.cases, "events": self.events, "candidates": self.candidates}[part]


class Cases(Protocol):
    """Labelled cases, read a few thousand at a time."""

    def __len__(self) -> int: ...

    def batches(
        self, size: int, shuffle: np.random.Generator | None = None, by_length: bool = False
    ) -> Iterator[tuple[Batch, Labels]]:
        """One pass. Unshuffled, its first batches are still a random sample.

        With `by_length`, a batch holds cases with about as many steps each, so that little of it is padding.
        """


def softmax(logits: Floats, mask: Mask) -> Floats:
    """Probabilities over the unmasked slots of each case."""
    logits = np.where(mask, logits, -np.inf)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares: Floats = (odds / odds.sum(axis=1, keepdims=True)).astype(np.float32)
    return shares
