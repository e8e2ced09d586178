"""The next-item tables against plain Python, and the models on a log with a planted chain."""

import random

import numpy as np
import pandas as pd
import pytest
from support import built, edit, rows, run

import sessrec
from models_py.core.recommender import top
from sessrec import SessrecError
from sessrec.workspace import Workspace

ITEMS = 60
SMALL = {"width": 16, "epochs": 2, "learning_rate": 0.02, "steps": 2, "dropout": 0}
SETTINGS = {
    "two-stage": SMALL,
    "sessnet": SMALL | {"layers": 1, "steps": 1, "learning_rate": 0.005, "joint": True},
    "v-sknn": {},
}


def chains(sessions, seed=0, first=0):
    """Item i is followed by item i + 7."""
    chance, events = random.Random(seed), []
    for session in range(first, first + sessions):
        start, user = chance.randrange(ITEMS), chance.choice([None, *"abcdefgh"])
        for step in range(chance.randint(2, 6)):
            event = {"session_id": f"s{session}", "user_id": user, "time": 1_700_000_000 + session + step // 2}
            events.append(event | {"step": step + 1, "item_id": f"{(start + 7 * step) % ITEMS:03}"})
    return pd.DataFrame(events)


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    log = chains(1500)
    return built(tmp_path_factory.mktemp("chains") / "ws", log), log


@pytest.mark.parametrize("model", SETTINGS)
def test_it_learns_the_chain_and_serves_what_was_evaluated(planted, model):
    workspace, log = planted
    trained = sessrec.train(model=model, settings=SETTINGS[model], workspace=workspace)
    result = sessrec.evaluate(trained, workspace=workspace)
    assert result.loc[model, "hit_rate@10" if "knn" in model else "hit_rate@5"] > 0.85
    assert result.loc["pop", "hit_rate@10"] < 0.3

    sessions = log[log["session_id"].isin([f"s{number}" for number in range(1450, 1500)])]
    served = sessrec.predict(
        sessions[sessions.duplicated("session_id", keep="last")], trained, top=5, workspace=workspace
    )
    kept = pd.read_parquet(trained.predictions).query("model == @model")
    both = served.merge(kept, on=["session_id", "step", "rank"], validate="1:1")
    assert len(both) == 250
    assert both["score_x"].tolist() == pytest.approx(both["score_y"].tolist(), abs=1e-4)

    service = sessrec.load(trained, workspace=workspace)
    assert service.manifest.holds_users == (model != "v-sknn")
    for session in sessions["session_id"].unique()[:10]:
        expected = served[served["session_id"] == session]["score"].tolist()
        answer = service.recommend(log[log["session_id"] == session][:-1], top=5)
        assert answer["score"].tolist() == pytest.approx(expected, abs=1e-4)


def test_history_of_the_clock_the_trends_and_users_against_plain_python(planted):
    workspace, log = planted
    times = sorted(log["time"])
    clock = "select epoch(known_at), epoch(time_1k_ago) from log_clock order by 1"
    lasts = {time: place for place, time in enumerate(times)}
    assert rows(workspace, clock) == [
        (time, times[last - 1000] if last >= 1000 else None) for time, last in lasts.items()
    ]

    blocks = (log["time"].rank(method="min") - 1) // 1000
    [(known_at, items)] = rows(workspace, "select epoch(known_at), item_ids from trending_items order by 1 limit 1")
    counts = log.loc[blocks == 0, "item_id"].value_counts()
    assert known_at == log.loc[blocks == 1, "time"].min()
    assert list(items) == sorted(counts.index, key=lambda item: (-counts[item], item))[:30]

    first = log.dropna().query("step == 1").iloc[20]
    earlier = log[(log["user_id"] == first["user_id"]) & (log["time"] < first["time"])]
    found = rows(workspace, f"""
        select item_id from user_histories
        where session_key in (select session_key from next_items where session_id = '{first["session_id"]}') order by 1
    """)  # fmt: skip
    assert [item for (item,) in found] == sorted(earlier["item_id"]) != []


def test_candidate_features_against_plain_python(tmp_path):
    chance = random.Random(1)
    log = chains(60).assign(item_id=lambda frame: [chance.choice("uvwxyz") for _ in frame.index])
    workspace = built(tmp_path / "ws", log.sample(frac=1, random_state=0))
    with Workspace(workspace).connect() as db:
        db.execute(
            "create temp view retrieved_items as select next_item_key, unnest(['u', 'z', 'new']) as item_id "
            "from next_items"
        )
        found = db.sql(
            "select session_id, step, c.* from next_item_candidates as c join next_items using (next_item_key)"
        ).df()
    sessions = {name: list(events.itertuples()) for name, events in log.groupby("session_id")}
    assert len(found) == 3 * (len(log) - len(sessions))
    for row in found.itertuples():
        prefix = sessions[row.session_id][: int(row.step)]
        own = [event.item_id for event in prefix]
        until = prefix[0].time if row.item_id in own else prefix[-1].time
        others = [
            [e.item_id for e in events if e.time < until] for name, events in sessions.items() if name != row.session_id
        ]
        pairs = [
            (j - i, (items[i], items[j]))
            for items in others
            for j in range(len(items))
            for i in range(max(0, j - 3), j)
        ]
        of_user = log[(log["user_id"] == prefix[0].user_id) & (log["time"] < prefix[0].time)]
        assert (
            row.local_touches,
            row.global_events,
            row.transitions_from_last,
            row.meetings_with_last,
            row.user_touches,
        ) == (
            own.count(row.item_id),
            sum(items.count(row.item_id) for items in others),
            pairs.count((1, (own[-1], row.item_id))),
            sum(sorted(pair) == sorted([own[-1], row.item_id]) for _, pair in pairs),
            (of_user["item_id"] == row.item_id).sum(),
        )


@pytest.mark.parametrize("width", [5, 3000])
def test_top_k_is_a_stable_sort(width):
    scores = np.random.default_rng(0).integers(-300, 300, (20, width)).astype(np.float32) / 7
    items, best = top(scores.copy(), 4)
    assert items.tolist() == np.argsort(-scores, axis=1, kind="stable")[:, :4].tolist()
    assert best.tolist() == np.take_along_axis(scores, items, axis=1).tolist()


def test_exclusions_come_before_the_top_is_taken(planted):
    workspace, _ = planted
    sessrec.train(model="v-sknn", workspace=workspace)
    (workspace / "new.csv").write_text("session_id,time,step,item_id\nn,1800000000,1,000\nn,1800000000,2,007\n")
    (workspace / "stock.csv").write_text("item_id\n007\n014\n028\n001\n")
    run(
        "sessrec",
        "predict",
        "new.csv",
        "--top",
        "2",
        "--exclude-seen",
        "--eligible",
        "stock.csv",
        "-o",
        "next.csv",
        cwd=workspace,
    )
    assert pd.read_csv(workspace / "next.csv", dtype=str)[["step", "item_id"]].to_numpy().tolist() == [
        ["2", "014"],
        ["2", "028"],
    ]
    with pytest.raises(SessrecError, match="no model for next_items"):
        sessrec.train(model="gbdt", workspace=workspace)


def test_an_item_first_seen_after_training_can_be_recommended(tmp_path):
    def news(first, sessions):
        """Whatever was read first, the next article is the current hit, and the hit changes all the time."""
        log = chains(sessions, first=first).query("step <= 2")
        return log.assign(item_id=log["item_id"].where(log["step"] == 1, "hit " + (log["time"] // 1500).astype(str)))

    workspace = built(tmp_path / "ws", news(0, 12_000), settings={"validation_share": 0.4})
    trained = sessrec.train(settings=SMALL | {"epochs": 1}, workspace=workspace)
    later = news(0, 14_400)
    later.to_parquet(next((workspace / "frames").iterdir()))
    sessrec.build(workspace)
    asked = pd.DataFrame({"session_id": ["n"], "time": later["time"].max(), "step": 1, "item_id": "001"})
    assert later["item_id"].iloc[-1] not in (trained.folder / "encoders.json").read_text()
    assert later["item_id"].iloc[-1] in sessrec.predict(asked, top=3, workspace=workspace)["item_id"].tolist()
    assert sessrec.evaluate(workspace=workspace).attrs["cases"] == trained.cases["test"] + 2400


def test_filters_spare_a_test_file_and_echoes_do_not_count(tmp_path):
    def log(*sessions):
        events = [(name, *event.split(":")) for name, session in enumerate(sessions) for event in session.split()]
        return pd.DataFrame(events, columns=["session_id", "action", "item_id"])

    train = log(*["view:a view:rare cart:b"], *["view:a cart:a cart:b"] * 9, "view:rare")
    test = log("view:a cart:a", "view:a cart:rare", "view:b cart:a")
    settings = {"min_session_items": 2, "min_item_events": 2, "target_actions": "cart", "validation_share": 0.3}
    workspace = built(tmp_path / "ws", train, test=test, settings=settings)
    assert rows(workspace, "select split from next_items where 'rare' in (item_id, target_item_id)") == [("test",)]
    result = sessrec.evaluate(sessrec.train(model="s-pop", workspace=workspace), workspace=workspace)
    # The echo is left out. The rare item is unknown, so a miss, and `a` comes second, after the session's own `b`.
    assert result.attrs["cases"] == 2
    assert result.loc["s-pop", ["mrr@20", "mrr@20_action_cart", "mrr@20_with_echoes"]].tolist() == [0.25, 0.25, 0.5]


def test_the_audit_covers_next_item_features(tmp_path):
    workspace = tmp_path / "ws"
    sessrec.init(workspace, chains(300))
    marts = workspace / "dbt_project/models/marts"
    edit(
        marts / "next_items.sql",
        "    returns_so_far\n",
        "count(*) over (partition by session_key) as length, returns_so_far\n",
    )
    edit(marts / "next_item_candidates.sql", "placed.local_touches,", """placed.local_touches,
        (select max(interactions) from totals as t where t.item_key = placed.item_key) as ever,""")  # fmt: skip
    sessrec.build(workspace)
    run("dbt", "test", cwd=workspace)
    leaks = sessrec.check(cuts=3, workspace=workspace).query("verdict == 'leak'")
    assert set(leaks["subject"]) == {"next_items.length", "next_item_candidates.ever"}
