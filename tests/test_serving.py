"""The server, on loopback."""

import asyncio
import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest
from support import BIN, edit, run, serving

import sessrec
from sessrec import SessrecError
from sessrec.serving.queueing import MOST_WAITING, OverloadedError, Queue
from sessrec.serving.requests import Recommend, Rerank

NOW = 2_000_000_000
VIEW = {"session_id": "new", "timestamp": NOW, "step": 1, "action": "view details", "reference": "b"}
ASKED = {"events": [VIEW], "items": ["a", "b", "007"], "prices": [3, 2, None], "context": {"device": "watch"}}
OWN = """
import time
import numpy as np
from models_py import Reranker

class Own(Reranker):
    def score(self, batch):
        prices = batch.candidates.numbers(["price"])[..., 0]
        assert not (prices == 666).any()
        time.sleep(2 * (prices == 777).any())
        return np.nan_to_num(batch.candidates.numbers(["mine"])[..., 0])
"""


def items(response):
    assert response.status_code == 200, response.text
    return [each["item_id"] for each in response.json()["items"]]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@pytest.fixture(scope="module")
def bundle(store, tmp_path_factory):
    folder = tmp_path_factory.mktemp("away") / "bundle"
    done = run("sessrec", "export", sessrec.train(model="last", workspace=store).id, folder, cwd=store)
    assert "user" not in done.stderr
    return folder


@pytest.fixture(scope="module")
def client(bundle):
    """With no workspace, and with dbt and TensorFlow barred."""
    code = "import sys; sys.modules.update(dbt=None, tensorflow=None); from sessrec.cli import main; main()"
    with serving("bundle", cwd=bundle.parent, command=[BIN / "python", "-c", code]) as client:
        yield client


def test_a_bundle_answers(client):
    assert items(client.post("/rerank", json=ASKED)) == ["b", "a", "007"]
    assert items(client.post("/rerank", json={"items": ['x|"y\\', 7, "é,[z]"]})) == ['x|"y\\', "7", "é,[z]"]
    later = [VIEW | {"timestamp": "2040-01-01 10:00", "reference": "007", "step": 2}, VIEW]
    assert items(client.post("/rerank", json=ASKED | {"events": later})) == ["007", "a", "b"]
    health = client.get("/health").json()
    assert health["run"] == client.post("/rerank", json=ASKED).json()["run"]
    assert health["history_age_seconds"] > health["snapshot_age_seconds"] >= 0
    assert 'sessrec_requests_total{path="/rerank",status="200"}' in client.get("/metrics").text
    assert "prices" in json.dumps(client.get("/openapi.json").json()["paths"]["/rerank"])


@pytest.mark.parametrize(
    ("body", "status", "field"),
    [
        (b"{", 422, "body"),
        (b"[]", 422, "body"),
        (b'{"items": ["a"], "prices": [NaN]}', 422, "prices[0]"),
        (b'{"items": ["\\ud800"]}', 422, "body"),
        (b" " * 2_000_001, 413, "body"),
        ({"items": []}, 422, "items"),
        ({"items": list(range(1001))}, 422, "items"),
        ({"items": ["a", " ", "b"]}, 422, "items[1]"),
        ({"prices": [1]}, 422, "prices"),
        ({"item": ["a"]}, 422, "item"),
        ({"context": {"colour": "red"}}, 422, "context.colour"),
        ({"context": {"timestamp": "soon"}}, 422, "context.timestamp"),
        ({"events": [VIEW, VIEW | {"timestamp": "soon"}]}, 422, "events[1].timestamp"),
        ({"events": [VIEW | {"reference": {}}]}, 422, "events[0].reference"),
        ({"events": [VIEW | {"timestamp": "01/02/2024"}]}, 422, "events"),
        ({"events": [VIEW, VIEW | {"session_id": "other"}]}, 422, "events"),
        ({"events": [VIEW] * 5001}, 422, "events"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_its_field(client, body, status, field):
    response = client.post("/rerank", content=body if isinstance(body, bytes) else json.dumps(ASKED | body))
    assert (response.status_code, response.json()["field"]) == (status, field)


def test_requests_in_one_batch_do_not_affect_each_other(bundle):
    def viewing(item, **others):
        return Rerank(**ASKED | {"events": [VIEW | {"reference": item} | others]})

    requests = [viewing("a"), viewing("007"), viewing("b", session_id="x", timestamp="01/02/2024"), viewing("007")]
    requests += [viewing("b", session_id="y", timestamp="soon"), viewing("b", session_id="z"), Recommend()]
    answers = sessrec.load(bundle).answer(requests)
    assert [getattr(each, "field", None) or each.items[0] for each in answers] == [
        "a",
        "007",
        "events",
        "007",
        "events[0].timestamp",
        "b",
        "path",
    ]


def test_a_bundle_holds_no_log_and_users_only_if_needed(store, bundle, simulated, tmp_path):
    def holds(folder, needle):
        return any(needle in file.read_bytes() for file in folder.rglob("*") if file.is_file())

    found = sessrec.sql(
        "select user_key, session_id from stg_lists where user_key is not null limit 1", workspace=store
    )
    user = int(found["user_key"][0]).to_bytes(8, "little")
    done = run("sessrec", "export", sessrec.train(workspace=store).id, tmp_path / "users", cwd=store)
    assert "holds each user's history" in done.stderr
    sessrec.export(sessrec.train(settings={"without": "user"}, workspace=store), tmp_path / "none", workspace=store)
    assert [holds(folder, user) for folder in (tmp_path / "users", tmp_path / "none", bundle)] == [True, False, False]
    assert not holds(tmp_path / "users", found["session_id"][0].encode())
    assert not holds(tmp_path / "users", b"log.csv")
    with pytest.raises(SessrecError, match="is no bundle"):
        sessrec.export(sessrec.runs(workspace=store).index[-1], store, workspace=store)


def test_a_token_guards_it(client, bundle):
    assert client.get("/health", headers={"Host": "shop.example"}).status_code == 403
    with pytest.raises(SessrecError, match="SESSREC_TOKEN"):
        sessrec.serve(str(bundle), host="0.0.0.0")
    with serving(bundle, cwd=bundle, env=os.environ | {"SESSREC_TOKEN": "secret"}) as guarded:
        for header, status in [
            ({}, 401),
            ({"Authorization": "Bearer wrong"}, 401),
            ({"Authorization": "Bearer secret"}, 200),
        ]:
            assert guarded.post("/rerank", json=ASKED, headers=header).status_code == status
        assert [guarded.get(path).status_code for path in ("/health", "/metrics")] == [200, 401]


def test_the_page_replays_a_session(client, page):
    page.goto(str(client.base_url))
    page.get_by_text("After 4 of 4 events").wait_for()
    markup = "<img src=x onerror=alert(1)>"
    page.fill("#request", json.dumps({"events": [VIEW | {"reference": markup}], "items": ["a", markup]}))
    page.get_by_text("After 1 of 1 events").wait_for()
    assert page.locator("#ranking tr").first.locator("td").all_inner_texts() == ["1", markup, "1.00", "up 1"]
    page.locator("#step").fill("0")
    page.get_by_text("After 0 of 1 events").wait_for()
    assert page.locator("#ranking td:nth-child(2)").all_inner_texts() == ["a", markup]
    assert page.faults == []
    assert all(url.startswith(str(client.base_url)) for url in page.fetched)


def test_overload_is_refused_and_the_rest_are_answered():
    service = SimpleNamespace(run=SimpleNamespace(id="run"), answer=lambda requests: [each.top for each in requests])

    async def flood():
        queue = Queue(lambda: service, lambda size: None)
        return await asyncio.gather(
            *(queue.ask(Recommend(top=i + 1)) for i in range(MOST_WAITING + 5)), return_exceptions=True
        )

    results = asyncio.run(flood())
    assert results[:MOST_WAITING] == [("run", i + 1) for i in range(MOST_WAITING)]
    assert [type(each) for each in results[MOST_WAITING:]] == [OverloadedError] * 5


def test_next_items_with_lists_to_exclude_and_allow(store):
    service = sessrec.load(sessrec.train(model="item-knn", workspace=store), workspace=store)
    popular = service.recommend(None, top=3)["item_id"].tolist()
    counts = sessrec.sql("select item_id from int_item_events group by 1 order by count(*) desc, 1", workspace=store)
    assert popular == counts["item_id"][:3].tolist()
    assert service.recommend(None, allow=["new", popular[1]])["item_id"].tolist() == [popular[1], "new"]
    events = pd.DataFrame([VIEW | {"reference": popular[0], "timestamp": pd.Timestamp("2033-01-01"), "user_id": pd.NA}])
    best = service.recommend(events, top=6)["item_id"].tolist()
    asked = [{"exclude": best[:2], "top": 2}, {"allow": best[3:], "exclude": [best[4]]}, {"top": 6}, {"allow": []}]
    requests = [
        Recommend(events=[VIEW | {"reference": popular[0], "session_id": str(i)}], **each)
        for i, each in enumerate(asked)
    ]
    assert [each.items for each in service.answer(requests)] == [best[2:4], [best[3], best[5]], best, []]
    assert len(service.recommend(events.assign(reference="unknown item"))) == 20


def test_it_follows_runs_and_builds_without_dropping_a_request_and_drains(workspace):
    """The last run has a model and a history table of the user's own, which is not read through the macros."""
    (workspace / "models_py").mkdir()
    (workspace / "models_py" / "own.py").write_text(OWN)
    models = workspace / "dbt_project" / "models"
    first = sessrec.train(model="last", name="live", workspace=workspace)
    with serving("live", cwd=workspace) as client, ThreadPoolExecutor(2) as pool:
        answers, is_over = [], False

        def keep_asking():
            while not is_over:
                answers.append(client.post("/rerank", json=ASKED))
                time.sleep(0.1)

        asking = pool.submit(keep_asking)
        try:
            (models / "history" / "boosts.sql").write_text(
                "select hash('007') as item_key from {{ ref('split_cutoffs') }}"
            )
            boost = "(select count(*) from {{ ref('boosts') }} as b where b.item_key = candidates.item_key) as mine,"
            edit(models / "marts" / "subsession_candidates.sql", "candidates.price,", f"candidates.price, {boost}")
            run("dbt", "run", "-s", "boosts+", cwd=workspace)
            second = sessrec.train(model="own", name="live", workspace=workspace)
            until(lambda: answers[-1].json()["run"] == second.id)

            broken = shutil.copytree(second.folder, workspace / "runs" / ".draft")
            edit(broken / "run.json", second.id, "broken")
            edit(broken / "run.json", '"created": "2', '"created": "3')
            (broken / "encoders.json").write_text("{")
            broken.rename(workspace / "runs" / "broken")
            until(lambda: client.get("/health").json()["update_failed"])
        finally:
            is_over = True
        asking.result()
        told = list(dict.fromkeys((answer.json()["run"], items(answer)[0]) for answer in answers))
        assert told == [(first.id, "b"), (second.id, "007")]
        assert client.post("/rerank", json=ASKED | {"prices": [666, 1, 1]}).status_code == 500

        def batches():
            return client.get("/metrics").text.split("sessrec_batch_requests_count")[-1].split()[0]

        before = batches()
        slow = pool.submit(client.post, "/rerank", json=ASKED | {"prices": [777, 1, 1]})
        until(lambda: batches() != before)
        client.server.terminate()
        assert items(slow.result())[0] == "007"
        assert client.server.wait(60) == 0
