import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

from sessrec.database import connect
from sessrec.metrics import interval
from sessrec.reranking.metrics import case_outcomes, summarise


def measure(scores, clicked, other=None):
    case, slot = np.indices(scores.shape).reshape(2, -1)
    slots = pd.DataFrame({"model": "m", "subsession_key": case, "session_key": case, "position": slot + 1})
    slots = slots.assign(score=scores.ravel(), rank=0, is_clicked=slot == clicked[case])
    slots["is_other_click"] = False if other is None else slot == other[case]
    with connect() as db:
        db.register("slots", slots)
        return summarise(case_outcomes(db, "slots"), has_probabilities=True)


@pytest.mark.parametrize("seed", range(3))
def test_against_scikit_learn(seed):
    random = np.random.default_rng(seed)
    scores, clicked = random.dirichlet(np.ones(30), 200), random.integers(25, size=200)
    truth, top, slots = np.eye(30)[clicked], scores.argmax(axis=1), range(30)
    expected = {
        "mrr": sk.label_ranking_average_precision_score(truth, scores),
        "ndcg": sk.ndcg_score(truth, scores),
        "accuracy": sk.accuracy_score(clicked, top),
        "nll": sk.log_loss(clicked, scores, labels=slots),
    }
    for k in (5, 10, 20):
        expected[f"ndcg@{k}"] = sk.ndcg_score(truth, scores, k=k)
        expected[f"hit_rate@{k}"] = sk.top_k_accuracy_score(clicked, scores, k=k, labels=slots)
    for mean in ("macro", "weighted"):
        values = sk.precision_recall_fscore_support(clicked, top, average=mean, zero_division=0)
        expected |= dict(zip([f"{mean}_precision", f"{mean}_recall", f"{mean}_f1"], values, strict=False))
    found = measure(scores, clicked)
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_ties_go_to_the_earlier_slot_and_never_to_the_click():
    found = measure(np.full((2, 8), 0.125), np.array([1, 7]))
    assert found["mrr"] == pytest.approx((1 / 2 + 1 / 8) / 2)
    assert found["mrr@5"] == pytest.approx(1 / 4)
    assert found["calibration_error"] == pytest.approx(0.125)  # claims one in eight for slot 1, which is never right


def test_another_click_on_the_list_is_no_rival():
    found = measure(np.array([[0.5, 0.3, 0.2]]), np.array([1]), other=np.array([0]))
    assert found["mrr"] == 1
    assert found["nll"] == pytest.approx(-np.log(0.6))


def test_the_interval_counts_sessions_and_not_cases():
    values = np.random.default_rng(0).normal(0.1, 1, 400)
    half_width = 1.96 * values.std() / 20
    low, high = interval(np.repeat(values, 10), np.repeat(np.arange(400), 10))
    assert (low, high) == pytest.approx((values.mean() - half_width, values.mean() + half_width), abs=0.01)
