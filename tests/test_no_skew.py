"""Real cases, through the build, `predict`, Python and HTTP. Each session is in the store already."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from support import SHARED, built, needs_shared, serving

import sessrec
from models_py.core.sessions import Prefixes
from sessrec.database import connect
from sessrec.serving.requests import Recommend, Rerank

pytestmark = needs_shared
CASES = 1000


def records(frame):
    return [{name: value for name, value in row.items() if pd.notna(value)} for row in frame.to_dict("records")]


def last_cases(trained):
    """The kept predictions for the last test case of each of CASES sessions."""
    kept = pd.read_parquet(trained.predictions).query("model == @trained.model").sort_values("rank")
    kept = kept[kept["row_id"] == kept.groupby("session_id")["row_id"].transform("max")]
    cases = dict(list(kept.groupby("session_id"))[:CASES])
    assert len(cases) == CASES
    return cases


def assert_one_ranking(workspace, trained, expected, log, kind, bodies, in_python):
    service = sessrec.load(trained, workspace=workspace)
    predicted = dict(list(sessrec.predict(log, trained, workspace=workspace).groupby("session_id")))
    batched = [
        each
        for first in range(0, CASES, 50)
        for each in service.answer([kind(**body) for body in bodies[first : first + 50]])
    ]
    with serving(trained.id, cwd=workspace) as client, ThreadPoolExecutor(32) as pool:
        served = list(pool.map(lambda body: client.post(service.answerer.path, json=body).json(), bodies))
    for number, (session, case) in enumerate(expected.items()):
        answers = [
            predicted[session],
            pd.DataFrame({"item_id": batched[number].items, "score": batched[number].scores}),
        ]
        answers += [
            pd.DataFrame(served[number]["items"]),
            *([in_python(service, bodies[number])] if number % 25 == 0 else []),
        ]
        for answer in answers:
            assert answer["item_id"].tolist() == case["item_id"].tolist()
            assert np.allclose(answer["score"], case["score"], rtol=1e-5, atol=0)
    return service


def test_reranking(tmp_path):
    data = SHARED / "trivago"
    workspace = built(
        tmp_path / "ws", data / "log.csv.gz", items=data / "item_metadata.csv.gz", settings={"test_share": 0.2}
    )
    trained = sessrec.train(settings={"rounds": 60}, workspace=workspace)
    cases, log = last_cases(trained), pd.read_csv(data / "log.csv.gz", dtype=str)
    last_rows = pd.Series({session: case["row_id"].iloc[0] for session, case in cases.items()})
    log = log[log.index <= log["session_id"].map(last_rows)].copy()
    log.loc[last_rows, "reference"] = None
    bodies = []
    for _, session in log.groupby("session_id"):
        *events, click = records(session)
        shown, prices = click.pop("impressions").split("|"), click.pop("prices").split("|")
        bodies.append({"events": events, "items": shown, "prices": list(map(int, prices)), "context": click})

    def in_python(service, body):
        return service.rerank(**body | {"events": pd.DataFrame(body["events"])})

    service = assert_one_ranking(workspace, trained, cases, log, Rerank, bodies, in_python)
    assert service.answerer.engines["features"]._query == "execute answer"  # no history is scanned

    found = service.answerer.read([service.answerer.rows.read(Rerank(**body)) for body in bodies[:CASES]])
    keys = pd.DataFrame(
        {"_case": range(CASES), "subsession_key": [case["subsession_key"].iloc[0] for case in cases.values()]}
    )
    for part, mart in [("cases", "subsessions"), ("candidates", "subsession_candidates")]:
        served = found[part].select([name for name in found[part].column_names if name == "_case" or name[0] != "_"])
        with connect(workspace / "sessrec.duckdb") as db:
            db.register("served", served)
            db.register("keys", keys)
            typed = ", ".join(f"{name}::{kind}" for name, kind, *_ in db.sql("describe served").fetchall())
            stored = f"select {typed} from {mart} join keys using (subsession_key)"
            assert (
                db.sql(f"(from served except all {stored}) union all ({stored} except all from served)").fetchall()
                == []
            )
        assert served.num_columns > 15


def test_next_item(tmp_path, monkeypatch):
    file = SHARED / "formats" / "yoochoose-clicks.tsv"
    workspace = built(tmp_path / "ws", file)
    described = []
    describe = Prefixes.describe
    monkeypatch.setattr(Prefixes, "describe", lambda *given: described.append(describe(*given)) or described[-1])
    trained = sessrec.train(settings={"width": 32, "epochs": 1, "steps": 2, "ranker_cases": 2000}, workspace=workspace)
    evaluated = {np.sort(case, axis=0)[:50].tobytes() for case in described[-1]}
    cases, log = last_cases(trained), pd.read_csv(file, sep="\t", dtype=str)
    log = log[log["SessionId"].isin(cases)].sort_values("Time", key=pd.to_numeric, kind="stable")
    steps = log["SessionId"].map({session: int(case["step"].iloc[0]) for session, case in cases.items()})
    log = log[log.groupby("SessionId").cumcount() < steps]
    bodies = [{"events": records(session)} for _, session in log.groupby("SessionId")]
    described.clear()
    assert_one_ranking(
        workspace,
        trained,
        cases,
        log,
        Recommend,
        bodies,
        lambda service, body: service.recommend(pd.DataFrame(body["events"])),
    )
    asked = [np.sort(case, axis=0)[:50].tobytes() for batch in described[1:] for case in batch]  # after the warm-up
    assert sum(case in evaluated for case in asked) >= 2 * CASES
