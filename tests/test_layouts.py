"""One story, logged in each layout, gives the features that are worked out here by hand.

Session a is shown x, y, z at 100 s and clicks y and z. It is shown z, w at 200 s and clicks nothing.
It is shown z, x at 300 s and clicks x. Session b is shown y, z at 400 s and clicks y.
"""

import json

import pandas as pd
import pytest
from support import built, rows, run, slow_but

import sessrec

LISTS = [("a", 100, "xyz", "yz"), ("a", 200, "zw", ""), ("a", 300, "zx", "x"), ("b", 400, "yz", "y")]
# session, as_of, the clicked item, item, is another click, local views and clicks, global views and clicks
EXPECTED = [
    *[("a", 100, clicked, item, item not in ("x", clicked), 0, 0, 0, 0) for clicked in "yz" for item in "xyz"],
    ("a", 300, "x", "z", False, 2, 1, 0, 0),
    ("a", 300, "x", "x", False, 1, 0, 0, 0),
    ("b", 400, "y", "y", False, 0, 0, 1, 1),
    ("b", 400, "y", "z", False, 0, 0, 3, 1),
]
SLOTS = [
    {
        "session_id": session,
        "time": time,
        "request_id": time,
        "position": slot,
        "item_id": item,
        "clicked": int(item in clicked),
        "score": slot / 4,
    }
    for session, time, shown, clicked in LISTS
    for slot, item in enumerate(shown, 1)
]
CLICKS = [
    {"session_id": s, "time": time + 1 + i, "action": "click", "item_id": item}
    for s, time, _, clicked in LISTS
    for i, item in enumerate(clicked)
]


def google_analytics(path):
    def event(session, time, name, items):
        parameters = [
            {"key": "page", "value": {"string_value": "/"}},
            {"key": "ga_session_id", "value": {"int_value": "1"}},
        ]
        listed = [
            {"item_id": item, "item_list_id": "results", "item_list_index": str(i), "price": 5}
            for i, item in enumerate(items)
        ]
        about = {"user_pseudo_id": session, "event_params": parameters, "device": {"category": "mobile"}}
        return json.dumps({"event_name": name, "event_timestamp": str(time), "items": listed[::-1], **about}) + "\n"

    lines = [event(session, time, "view_item_list", shown) for session, time, shown, _ in LISTS]
    lines += [event(click["session_id"], click["time"], "select_item", click["item_id"]) for click in CLICKS]
    path.with_suffix(".jsonl").write_text(
        "".join([*lines, event("b", 500, "select_item", "q"), event("b", 600, "scroll", "")])
    )
    return path.with_suffix(".jsonl")


LAYOUTS = {
    "a row per list": lambda _: pd.DataFrame(
        {"session_id": session, "time": time, "shown": list(shown), "clicked": list(clicked)}
        for session, time, shown, clicked in LISTS
    ),
    "a row per slot": lambda _: pd.DataFrame(SLOTS[::-1]),
    "a row per slot, with one list id for all": lambda _: pd.DataFrame(SLOTS).assign(request_id="home"),
    "impression and click rows": lambda _: pd.concat(
        [pd.DataFrame(SLOTS).drop(columns="clicked").assign(action="impression"), pd.DataFrame(CLICKS)]
    ),
    "list and click events": lambda _: pd.DataFrame(
        [
            {"session_id": session, "time": time, "action": "results", "shown": "|".join(shown)}
            for session, time, shown, _ in LISTS
        ]
        + CLICKS
    ),
    "Google Analytics 4": google_analytics,
}


def assert_served_as_built(workspace):
    """Session a's last list, asked for after the rows before it, which the store holds too."""
    service = sessrec.load(sessrec.train(model="s-pop", workspace=workspace), workspace=workspace)
    roles = service.manifest.settings["columns"]
    log = sessrec.sql("""
        select raw_events.* exclude (_file, _row_hash, _fault, _origin) from raw_events join stg_rows on rowid = row_id
        where stg_rows.session_id[1] = 'a' and epoch(event_time) < 300 order by rowid
    """, workspace=workspace)  # fmt: skip
    answer = service.rerank(log, ["x", "z"], context={roles["time"]: 300})
    [(dwell,)] = rows(
        workspace,
        "select max(local_dwell_seconds) from subsessions join subsession_candidates using (subsession_key) "
        "where item_id = 'z'",
    )
    assert answer["item_id"].tolist() == ["z", "x"]
    assert answer["score"].tolist() == [2 + 1 + dwell, 1]


@pytest.mark.parametrize("name", slow_but(LAYOUTS, "a row per slot", "a row per list", "Google Analytics 4"))
def test_the_same_features_in_every_layout(name, tmp_path):
    log = LAYOUTS[name](tmp_path / "log")
    columns = {"slot": "score"} if name == "a row per slot" else {}
    workspace = built(tmp_path / "ws", log, columns=columns, settings={"validation_share": 0.25, "test_share": 0.25})
    found = rows(workspace, """
        select session_id[1], epoch(as_of), clicked_item_id, item_id, is_other_click, local_views, local_clicks,
        global_views, global_clicks
        from subsessions join subsession_candidates using (subsession_key) order by 1, 2, 3, position
    """)  # fmt: skip
    assert found == EXPECTED
    if columns:
        assert rows(workspace, "select distinct score * 4 = position from subsession_candidates") == [(True,)]
    if "Google" in name:
        assert rows(workspace, "select value from log_profile where measure like '%match no list'") == [("1 (20.0%)",)]
    if name in ("a row per slot", "Google Analytics 4"):
        run("dbt", "test", cwd=workspace)
    assert "leak" not in set(sessrec.check(cuts=3, workspace=workspace)["verdict"])
    sessrec.train(model="pos", workspace=workspace)
    assert sessrec.predict(log, workspace=workspace)["item_id"].tolist() == ["z", "w"]  # the list with no click
    assert_served_as_built(workspace)


def test_with_no_times_the_clock_is_the_order_of_sessions(tmp_path):
    log = pd.DataFrame({"session_id": ["late-id", "early-id", "late-id", "late-id"], "item_id": "x", "shown": "x|y"})
    workspace = built(tmp_path / "ws", log)
    query = (
        "select session_id, local_clicks, global_clicks "
        "from subsessions join subsession_candidates using (subsession_key)"
    )
    assert rows(workspace, f"{query} where position = 1 order by row_id") == [
        ("late-id", 0, 0),
        ("early-id", 0, 3),
        ("late-id", 1, 0),
        ("late-id", 2, 0),
    ]
    assert (
        rows(
            workspace,
            "from information_schema.columns where table_name like 'subsession%' and column_name like '%seconds'",
        )
        == []
    )
    assert "leak" not in set(sessrec.check(cuts=3, workspace=workspace)["verdict"])


def test_dated_attributes_join_as_of_the_case(tmp_path):
    log = pd.DataFrame(
        {"session_id": [1, 2, 3], "time": ["2024-01-01", "2024-02-02", "2024-03-03"], "item_id": "x", "shown": "x|y"}
    )
    (tmp_path / "items.csv").write_text(
        "Catalogue\nItem ID;Valid From;Stars;Brand;Tags\nx;15.01.2024;3,5;Café;a|b\nx;03.03.2024;5;Café;c\n"
    )
    workspace = built(tmp_path / "ws", log, items=tmp_path / "items.csv")
    query = "select stars, brand, tags::varchar from subsessions join subsession_candidates using (subsession_key)"
    assert rows(workspace, f"{query} where position = 1 order by as_of") == [
        (None, None, None),
        *[(3.5, "Café", "[a, b]")] * 2,
    ]
    assert set(sessrec.check(cuts=3, workspace=workspace)["subject"]) == {""}
