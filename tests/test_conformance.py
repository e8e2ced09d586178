"""Every built-in model passes the kit, and the kit catches models that should not."""

import numpy as np
import pytest

import sessrec
from models_py import Reranker
from sessrec.registry import find_model
from sessrec.testing import ConformanceError, check_model

NEURAL = {"width": 16, "epochs": 2, "learning_rate": 0.02, "steps": 2, "dropout": 0}
M1 = {"list_rnn": "bi-gru", "step_rnn": "gru", "list_units": 16, "step_units": 4, "joint_units": 32, "item_width": 1}
SETTINGS = dict.fromkeys(["pooled", "fpmc", "gru4rec", "narm", "stamp", "sasrec", "two-stage"], NEURAL) | {
    "sessnet-bert": NEURAL | {"layers": 1, "steps": 1, "epochs": 3, "learning_rate": 0.01},
    "sessnet": NEURAL | {"layers": 1, "steps": 1, "learning_rate": 0.005, "joint": True, "profile_units": "512,256"},
    "m1": M1 | {"learning_rate": 0.02, "batch_size": 32, "epochs": 4},
    "set-transformer": {"width": 16, "learning_rate": 0.01, "batch_size": 16, "epochs": 4},
    "blend": {"runs": "local_views,price"},
}
RULES = {"cl", "cl-l", "last", "pop", "pos", "rand", "s-cl", "s-pop"}
MODELS = sessrec.models()[["model", "table"]].to_numpy().tolist()


@pytest.mark.parametrize(("name", "table"), MODELS)
def test_a_built_in_model_conforms(name, table):
    kind = find_model(name, None, "reranking" if table == "subsessions" else "next_item")
    check_model(kind, SETTINGS.get(name), learns=name not in RULES)


def prices(batch):
    return np.nan_to_num(batch.candidates.numbers(["price"])[..., 0])


class Forgetful(Reranker):
    sign = 1

    def fit(self, train, validation):
        self.sign = -1

    def score(self, batch):
        return self.sign * prices(batch)


class Unseeded(Reranker):
    def fit(self, train, validation):
        self.scale = np.random.default_rng().uniform(1, 1000)

    def save(self, folder):
        np.save(folder / "scale.npy", self.scale)

    def load(self, folder):
        self.scale = np.load(folder / "scale.npy")

    def score(self, batch):
        return -self.scale * prices(batch)


def scoring(score):
    return type("Faulty", (Reranker,), {"score": lambda self, batch: score(batch)})


@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        (scoring(prices), "planted pattern"),
        (scoring(lambda batch: -prices(batch) - len(batch.cases.mask)), "alone and in a batch"),
        (scoring(lambda batch: -prices(batch) - (batch.events.mask.shape[1] > 5)), "pads the batch"),
        (scoring(lambda batch: np.where(batch.cases.category("device") == 1, np.nan, -prices(batch))), "ids that"),
        (Forgetful, "save and load"),
        (Unseeded, "same seed"),
    ],
)
def test_the_kit_names_the_broken_rule(kind, rule):
    with pytest.raises(ConformanceError, match=rule):
        check_model(kind)
