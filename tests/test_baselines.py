"""The baselines of the thesis's section 5.2.3, and ablations."""

import shutil

import pandas as pd
import pytest
from support import rows, run

import sessrec
from sessrec import SessrecError

LOCAL, GLOBAL = (
    f"({scope}_views + {scope}_clicks + {scope}_interactions + {scope}_dwell_seconds)::float desc"
    for scope in ("local", "global")
)
ORDERS = {
    ("price", None): "price",
    ("cl", None): "global_clicks desc",
    ("cl-l", None): "(select count(*) from subsessions where clicked_item_id = slots.item_id) desc",
    ("s-cl", "shown"): "local_clicks desc",
    ("s-cl", "thesis"): "local_clicks desc, global_clicks desc",
    ("pop", None): GLOBAL,
    ("s-pop", "shown"): LOCAL,
    ("s-pop", "thesis"): f"{LOCAL}, {GLOBAL}",
    ("last", "thesis"): f"coalesce(touch_rank = 1 and steps_since_touch = 0, false) desc, {LOCAL}, {GLOBAL}",
}


@pytest.mark.parametrize(("model", "ties"), ORDERS)
def test_a_baseline_ranks_as_its_rule_in_sql_does(store, model, ties):
    trained = sessrec.train(model=model, settings={"ties": ties} if ties else {}, workspace=store)
    [(expected,)] = rows(store, f"""
        select avg(1 / rank) filter (is_clicked) from (
            select is_clicked, row_number() over (partition by subsession_key
            order by {ORDERS[model, ties]}, position) as rank
            from subsession_candidates as slots
            where subsession_key in (select subsession_key from subsessions where split = 'test')
        )
    """)  # fmt: skip
    assert (trained.table, trained.metrics["test"]["mrr"]) == ("subsessions", pytest.approx(expected))


def test_rand_is_as_good_as_chance_and_follows_its_seed(store):
    first, second = (sessrec.train(model="rand", seed=seed, workspace=store) for seed in (0, 1))
    [(chance,)] = rows(store, "select avg(ln(list_length) / list_length + 0.6 / list_length) from subsessions")
    assert first.metrics["test"]["mrr"] != second.metrics["test"]["mrr"] == pytest.approx(chance, abs=0.08)


def test_the_leaky_baseline_is_marked_and_never_served(workspace, simulated):
    trained = sessrec.train(model="cl-l", name="leak", workspace=workspace)
    sessrec.train(model="cl", name="causal", workspace=workspace)
    assert "SEES THE FUTURE" in run("sessrec", "evaluate", "leak", cwd=workspace).stdout
    assert run("sessrec", "runs", cwd=workspace).stdout.count("(sees the future)") == 1
    assert "set only" in run("sessrec", "runs", "leak", "causal", cwd=workspace).stdout
    assert rows(workspace, "select model from runs where sees_future") == [("cl-l",)]
    for refused in (
        lambda: sessrec.predict(simulated[0], trained, workspace=workspace),
        lambda: sessrec.load(trained, workspace=workspace),
    ):
        with pytest.raises(SessrecError, match="sees the future"):
            refused()
    assert "whole_log" not in (sessrec.train(workspace=workspace).folder / "encoders.json").read_text()


def test_the_processing_variants(store):
    trained = sessrec.train(model="price", settings={"last_clicks_only": True, "min_max": "price"}, workspace=store)
    lasts = "from subsessions qualify row_number() over (partition by session_id order by step::int desc) = 1"
    assert rows(store, f"select count(*) from ({lasts}) where split = 'train'") == [(trained.cases["train"],)]
    landmarks = pd.read_json(trained.folder / "encoders.json", typ="series")["landmarks"]
    steps = {
        name: pd.Series(landmarks[f"candidates.{name}"]).diff().round(6).nunique() for name in ("price", "position")
    }
    assert steps["price"] == 1 < steps["position"]


def test_ablation_finds_the_group_that_matters_and_resumes(workspace):
    (workspace / "models_py").mkdir()
    (workspace / "models_py" / "first.py").write_text("""
import numpy as np
from models_py import Reranker

class First(Reranker):
    def score(self, batch):
        if "slots_below" in self.schema.names("candidates", "number"):
            return np.nan_to_num(batch.candidates.numbers(["slots_below"])[..., 0])
        return np.cumsum(batch.candidates.mask, axis=1)
""")
    options = {"model": "first", "variants": ["order", "prices"], "seeds": 2, "workspace": workspace}
    result = sessrec.ablate(**options)
    assert result["verdict"].to_dict() == {"whole": "-", "order": "worse", "prices": "within noise"}
    mrr = (
        "select avg(1 / clicked_position), avg(1 / (list_length + 1 - clicked_position)) from subsessions "
        "where split = 'test'"
    )
    [(shown, backwards)] = rows(workspace, mrr)
    assert result.loc["order", "delta_percent"] == pytest.approx(100 * (backwards / shown - 1))

    lost, *kept = sorted(workspace.glob("studies/*/*/"))
    shutil.rmtree(lost)
    done = run(
        "sessrec",
        "ablate",
        "--model",
        "first",
        "--variant",
        "order",
        "--variant",
        "prices",
        "--seeds",
        2,
        cwd=workspace,
    )
    assert "Run 1 of the 1 that are left" in done.stderr
    assert f"{backwards:.3f}±0.000" in done.stdout
    assert len({*workspace.glob("studies/*/*/")} - {*kept}) == 1
    assert sessrec.runs(workspace=workspace).empty
