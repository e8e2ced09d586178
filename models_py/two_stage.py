import logging
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PositiveInt

from models_py import Examples, Prefixes, Recommender
from models_py.core.data import Codes, Floats, softmax
from models_py.core.recommender import CELLS, Ranked, Wanted, top, top_of_sparse
from models_py.core.reranker import Names
from models_py.core.sessions import Indexes
from models_py.core.trees import Lists, TreeSettings, grow, load_trees, raw_scores, save_trees
from models_py.pooled import Pooled, PooledConfig
from models_py.v_sknn import VSknn, VSknnConfig

log = logging.getLogger("sessrec")
CASES_AT_ONCE = 16_000
OPINIONS: tuple[str, ...] = (
    "logit",
    "logit_to_best",
    "log_probability",
    "network_rank",
    "cosine_to_last",
    "training_count",
)
OPINIONS += ("neighbour_votes", "votes_to_best")
OWN_ITEMS = 20
TREES = TreeSettings(rounds=200, patience=15, learning_rate=0.2, leaves=31, random_splits=False, feature_share=0.7)


class TwoStageConfig(PooledConfig, frozen=True):
    retrieved: PositiveInt = 50  # by the network; neighbours, the session and trends add to them
    neighbour_items: PositiveInt = 20
    own_steps: PositiveInt = 200  # the latest events, whose latest distinct items are candidates
    ranker_cases: PositiveInt = 32_000  # at most
    without: Names = ()  # SQL features or groups to leave out


class TwoStage(Recommender[TwoStageConfig]):
    """Retrieves about a hundred items, and re-ranks them with trees over the SQL features."""

    config_type = TwoStageConfig
    reads_store = True

    @cached_property
    def network(self) -> Pooled:
        network = Pooled(self.config, self.schema, self.seed)
        network.history = self.history
        return network

    @cached_property
    def neighbours(self) -> VSknn:
        return VSknn(VSknnConfig(latest_sessions=200, neighbours=100), self.schema, self.seed)

    def reads_users(self) -> bool:
        return False

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        for stage in (self.network, self.neighbours):
            stage.fit(train, validation, spare)
        self.device = self.network.device
        log.info("Training the second stage on sessions that the first has not seen.")
        train = self._sample(spare if len(spare) else validation, self.config.ranker_cases)
        self.trees = grow(self, TREES, self._lists(train), self._lists(validation))

    def choose_again(self, validation: Examples, spare: Examples) -> None:
        """The counts and the network's opinions have drifted, so the trees are grown anew, on a smaller sample."""
        most = self.config.ranker_cases // 4
        if len(spare) > most // 4 > 0:
            train, held = self._sample(spare, most), self._sample(validation, most // 2)
            self.trees = grow(self, TREES, self._lists(train), self._lists(held))

    def update(self, everything: Examples, new: int) -> None:
        for stage in (self.network, self.neighbours):
            stage.update(everything, new)

    def inherit(self, earlier: Self, codes: Indexes, learnt: Examples) -> None:
        if earlier.schema.features != self.schema.features:
            raise ValueError("its features are in another order")
        self.network.inherit(earlier.network, codes, learnt)
        self.neighbours.inherit(earlier.neighbours, codes, learnt)
        self.trees, self.device = earlier.trees, earlier.device

    def recommend(self, prefixes: Prefixes, wanted: Wanted) -> Ranked:
        ranked = []
        for part in prefixes.parts(CASES_AT_ONCE):
            items, rows = self._candidates(part, wanted)
            is_item = items > 0
            scores = np.zeros(items.shape, np.float32)
            scores[is_item] = raw_scores(self.trees, rows[is_item])
            is_item[:, 0] |= ~is_item.any(axis=1)
            ranked.append(top(np.where(items > 0, softmax(scores, is_item), -np.inf), wanted.top, items))
        return Ranked(*map(np.concatenate, zip(*ranked, strict=True)))

    def importance(self) -> dict[str, float]:
        return dict(zip((*OPINIONS, *self.schema.features), self.trees.feature_importance("gain"), strict=True))

    def save(self, folder: Path) -> None:
        for stage in (self.network, self.neighbours):
            stage.save(folder)
        save_trees(self.trees, folder)

    def load(self, folder: Path) -> None:
        for stage in (self.network, self.neighbours):
            stage.load(folder)
        self.trees, self.device = load_trees(folder), self.network.device

    def _sample(self, examples: Examples, most: int) -> Examples:
        return examples[np.sort(np.random.default_rng(self.seed).permutation(len(examples))[:most])]

    def _lists(self, examples: Examples) -> Lists:
        """Only a case whose target was retrieved can teach the order."""
        rows, is_right, lengths = [], [], []
        for first in range(0, len(examples), CASES_AT_ONCE):
            part = examples[first : first + CASES_AT_ONCE]
            items, described = self._candidates(part.prefixes, Wanted(20))
            right = items == part.targets[:, None]
            kept = (items > 0) & right.any(axis=1, keepdims=True)
            rows.append(described[kept])
            is_right.append(right[kept])
            lengths.append(kept.sum(axis=1)[kept.any(axis=1)])
        return Lists(*map(np.concatenate, (rows, is_right, lengths)))

    def _candidates(self, prefixes: Prefixes, wanted: Wanted) -> tuple[Codes, Floats]:
        """(cases, items), with 0 for none, and (cases, items, features)."""
        size, trending = max(1, CELLS // prefixes.item_count), prefixes.trending()
        queries = self.network.queries(prefixes)
        found = [
            self._retrieve(
                prefixes[first : first + size], queries[first : first + size], trending[first : first + size], wanted
            )
            for first in range(0, len(prefixes), size)
        ]
        items, opinions = map(np.concatenate, zip(*found, strict=True))
        return items, np.concatenate([opinions, prefixes.describe(items)], axis=2)

    def _retrieve(self, prefixes: Prefixes, queries: Floats, trending: Codes, wanted: Wanted) -> tuple[Codes, Floats]:
        """The candidates, and what the first stage thinks of each."""
        logits, votes = self.network.logits(queries), self.neighbours.votes(prefixes)
        by_network = wanted.best(prefixes, logits, max(self.config.retrieved, wanted.top))
        by_votes = top_of_sparse(votes, self.config.neighbour_items)
        own = _latest_distinct(prefixes.recent(min(self.config.own_steps, prefixes.lengths.max())))
        items = np.sort(np.hstack([by_network.items, by_votes.items, own, trending]), axis=1)
        items[:, 1:] *= items[:, 1:] != items[:, :-1]
        items *= ~wanted.forbids(prefixes, items)

        known = np.where(items < self.schema.size, items, 0)
        logit, vote = np.take_along_axis(logits, known, axis=1), votes[np.arange(len(known))[:, None], known].toarray()
        logit = np.where(np.isfinite(logit), logit, np.float32("nan"))
        vectors = self.network.vectors
        last = vectors[np.where(own[:, 0] < self.schema.size, own[:, 0], 0)]
        best = np.nan_to_num(by_network.scores[:, :1], neginf=0)
        spread = np.log(np.exp(by_network.scores[:, : self.config.retrieved] - best).sum(axis=1, keepdims=True) + 1e-9)
        opinions = [
            logit,
            logit - best,
            logit - best - spread,
            (by_network.scores[:, None, : self.config.retrieved] > logit[..., None]).sum(axis=2),
            np.where(np.isnan(logit), np.nan, (vectors[known] @ last[..., None])[..., 0]),
            self.network.counts[known],
            vote,
            vote / (np.maximum(by_votes.scores[:, :1], 0) + 1e-9),
        ]
        return items, np.stack(opinions, axis=2, dtype=np.float32)


def _latest_distinct(recent: Codes) -> Codes:
    """(cases, OWN_ITEMS), the latest first. Twenty swipes through one gallery must not crowd out the items before."""
    is_again = np.tril(recent[:, :, None] == recent[:, None, :], -1).any(axis=2)
    order = np.argsort(is_again, axis=1, kind="stable")[:, :OWN_ITEMS]
    distinct = np.take_along_axis(recent * ~is_again, order, axis=1)
    return np.pad(distinct, [(0, 0), (0, OWN_ITEMS - distinct.shape[1])])
