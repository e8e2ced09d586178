"""`train --from` and `evaluate --rolling`, on a log that gains a file with new items in it."""

import json

import numpy as np
import pandas as pd
import pytest
from support import built, rows, run, write_csv

import sessrec
from sessrec import SessrecError
from sessrec.next_item.reading import Vocabulary
from sessrec.reranking.encoding import Encoders
from sessrec.simulated import simulate

MODELS = {
    "gbdt": {"without": "item_id"},
    "m1": {"list_units": 4, "step_units": 4, "joint_units": 4, "epochs": 1},
    "two-stage": {"width": 8, "epochs": 1, "steps": 2},
    "pop": {},
}


@pytest.fixture(scope="module")
def grown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grown")
    (folder / "days").mkdir()
    log = simulate(sessions=400, seed=3)[0].sort_values("timestamp", kind="stable")
    old, new = log[: len(log) // 2], log[len(log) // 2 :]
    write_csv(folder / "days" / "1.csv", old)
    workspace = built(folder / "ws", folder / "days")
    for model, settings in MODELS.items():
        sessrec.train("next_items" if model == "pop" else None, model, settings, name=model, workspace=workspace)
    sessrec.train("next_items", "pop", name="refitted", refit=True, workspace=workspace)
    with pytest.raises(SessrecError, match="no case to train on comes later"):
        sessrec.train(start="gbdt", workspace=workspace)
    renamed = {name: new[name].str.replace(r"\b(\d\d\d1)\b", r"\1n", regex=True) for name in ("reference", "shown")}
    write_csv(folder / "days" / "2.csv", new.assign(**renamed))
    sessrec.build(workspace)
    return workspace


def pair(model, workspace, **settings):
    return sessrec.run.find_run(sessrec.workspace.Workspace.find(workspace), model), sessrec.train(
        settings=settings, start=model, workspace=workspace
    )


def test_trees_are_added_to_the_earlier_ones(grown):
    earlier, later = pair("gbdt", grown)
    old, new = (
        each.load_model(each.encoders(Encoders).model_schema).trees.dump_model()["tree_info"]
        for each in (earlier, later)
    )
    assert len(new) > len(old)
    assert [tree["tree_structure"] for tree in new[: len(old)]] == [tree["tree_structure"] for tree in old]
    [(unseen,)] = rows(
        grown, f"select count(*) from subsessions where split = 'train' and clicked_at > '{earlier.learnt_until}'"
    )
    assert (later.cases["train"], later.continues) == (unseen, earlier.id)


def test_a_reranker_keeps_its_codes_and_weights_and_gains_items(grown):
    earlier, later = pair("m1", grown, learning_rate=1e-9)
    old, new = (each.encoders(Encoders) for each in (earlier, later))
    known = old.vocabularies["item_id"]
    assert new.vocabularies["item_id"][: len(known)] == known
    assert any(item.endswith("n") for item in new.vocabularies["item_id"])
    before, after = (
        each.load_model(its.model_schema).network.get_weights() for each, its in ((earlier, old), (later, new))
    )
    for kept, grown_weights in zip(before, after, strict=True):
        np.testing.assert_allclose(grown_weights[: len(kept)], kept, atol=1e-5)
    with pytest.raises(SessrecError, match="another shape"):
        sessrec.train(settings={"joint_units": 5}, start="m1", workspace=grown)


def test_each_item_keeps_its_vector_under_its_new_code(grown):
    earlier, later = pair("two-stage", grown, learning_rate=1e-9)
    vectors = [
        pd.DataFrame(
            each.load_model(each.encoders(Vocabulary).catalogue).network.vectors[1:], each.encoders(Vocabulary).items
        )
        for each in (earlier, later)
    ]
    np.testing.assert_allclose(vectors[1].loc[vectors[0].index], vectors[0], atol=1e-5)
    assert pd.read_parquet(later.predictions).query("model == 'two-stage'")["item_id"].str.endswith("n").any()


def test_a_model_that_counts_ends_as_if_trained_afresh(grown):
    afresh = sessrec.train("next_items", "pop", workspace=grown)
    assert pair("pop", grown)[1].metrics["test"] == afresh.metrics["test"]


def test_a_refitted_run_is_never_scored_on_what_it_has_seen(grown):
    once = sessrec.train(start="refitted", refit=True, workspace=grown)
    [(last,)] = rows(grown, "select max(target_at) from next_items")
    assert once.learnt_until == last
    with pytest.raises(SessrecError, match="no case to train on comes later"):
        sessrec.train(start=once, refit=True, workspace=grown)


def test_rolling_scores(grown):
    trained = sessrec.train(model="pos", workspace=grown)
    expected = rows(grown, """
        with cases as (select epoch(clicked_at) as time, clicked_position from subsessions where split = 'test')
        select count(*), avg(1 / clicked_position) from cases
        group by floor((time - (select min(time) from cases)) / 7200) order by min(time)
    """)  # fmt: skip
    shown = json.loads(run("sessrec", "evaluate", trained.id, "--window", "2h", "--json", cwd=grown).stdout)
    assert len(expected) > 2
    assert [(each["cases"], pytest.approx(each["mrr"])) for each in shown["windows"]] == expected
    tenths = sessrec.evaluate("two-stage", rolling=True, workspace=grown)
    assert (len(tenths), tenths["first"].is_monotonic_increasing) == (10, True)
    whole = sessrec.evaluate("two-stage", workspace=grown).loc["two-stage", "mrr@20"]
    assert np.average(tenths["mrr@20"], weights=tenths["cases"]) == pytest.approx(whole)
