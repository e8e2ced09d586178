"""The same log, saved in other ways, gives the same events and lists."""

import gzip
import json
import os

import pandas as pd
import pytest
from support import built, rows, run, write_csv

import sessrec

TIMES = pd.to_datetime(["2024-03-01 09:00:00", "2024-03-01 09:00:05", "2024-03-13 15:30:00", "2024-03-13 15:30:01"])
LOG = pd.DataFrame(
    {
        "session_id": ["007", "007", "é 2", "é 2"],
        "timestamp": TIMES.as_unit("s").astype("int64"),
        "action": ["view", "click", "search", "click"],
        "item_id": ["01", "02", "São Paulo; Brazil", "01"],
        "shown": ["", "01|02", "", "02|01|03"],
        "prices": ["", "1.5|20", "", "3|4.25|5"],
    }
)
EVENTS = list(zip(LOG["session_id"], TIMES, LOG["action"], LOG["item_id"], strict=True))
LISTS = [("007", "[01, 02]", "[1.5, 20.0]"), ("é 2", "[02, 01, 03]", "[3.0, 4.25, 5.0]")]


def as_lists(convert):
    return LOG.assign(
        **{name: [convert(text.split("|")) if text else None for text in LOG[name]] for name in ("shown", "prices")}
    )


def spreadsheet(path):
    saved = LOG.assign(timestamp=TIMES.strftime("%d.%m.%Y %H:%M:%S"), prices=LOG["prices"].str.replace(".", ","))
    saved = saved.assign(action=LOG["action"].str.upper()).rename(columns=lambda name: name.replace("_", " ").title())
    lines = saved[::-1].to_csv(sep=";", index=False).splitlines()
    lines = ["Clicks, March;;;;;", "", ";;;;;", *lines[:2], ";;;;;", "", *lines[2:]]
    path.write_bytes("\r\n".join(lines).encode("utf-8-sig"))


def folder(path):
    path.mkdir()
    write_csv(path / "a.csv", LOG[:1], sep=";")
    LOG[1:].rename(columns={"session_id": "SessionId"}).to_parquet(path / "b.parquet")
    (path / "README.md").write_text("Not a log.")


def json_lines(path):
    records = as_lists(list).assign(timestamp=TIMES.strftime("%m-%d-%Y %I:%M:%S %p")).to_dict("records")
    path.write_text("".join(json.dumps({"session": {"id": each.pop("session_id")}} | each) + "\n" for each in records))


WRITERS = {
    "clean.csv": lambda path: write_csv(path, LOG),
    "spreadsheet.csv": spreadsheet,
    "serial days.csv": lambda path: path.write_bytes(
        LOG.assign(timestamp=LOG["timestamp"] / 86400 + 25569).to_csv(index=False).replace("\n", "\r\n", 2).encode()
    ),
    "folder": folder,
    "nested.jsonl": json_lines,
    "milliseconds.tsv.gz": lambda path: write_csv(path, LOG.assign(timestamp=LOG["timestamp"] * 1000), sep="\t"),
    "arrays.csv": lambda path: write_csv(path, as_lists(json.dumps).assign(timestamp=LOG["timestamp"] * 10**6)),
    "lists.parquet": lambda path: (
        as_lists(list).assign(timestamp=TIMES.tz_localize("UTC").tz_convert("Asia/Tokyo")).to_parquet(path)
    ),
    "spaces.csv": lambda path: write_csv(
        path, as_lists(" ".join).assign(timestamp=TIMES.strftime("%d/%m/%y %H:%M:%S"))
    ),
    "it's {{ odd }} [1].csv": lambda path: write_csv(
        path, LOG.assign(rowid=[4, 3, 2, 1], timestamp=TIMES.strftime("%b %d, %Y %H:%M:%S"))
    ),
}


def assert_is_the_log(workspace):
    assert (
        rows(workspace, "select session_id, event_time, action, reference from stg_events order by 1, event_order")
        == EVENTS
    )
    lists = (
        "select session_id, item_ids::varchar, stg_lists.prices::varchar "
        "from stg_lists join stg_list_rows using (row_id) order by 1"
    )
    assert rows(workspace, lists) == LISTS
    assert rows(workspace, "from rejected_rows") == []


@pytest.mark.parametrize("name", WRITERS)
def test_another_way_of_saving(name, tmp_path):
    WRITERS[name](tmp_path / name)
    sessrec.init(tmp_path / "ws", tmp_path / name)
    assert_is_the_log(tmp_path / "ws")


def test_the_machines_zone_and_locale_change_nothing(tmp_path):
    times = [
        "2024-03-01 09:00:00",
        "2024-03-01T11:00:05+02:00",
        "2024-03-13T15:30:00.000Z",
        "2024-03-13 10:30:01 -0500",
    ]
    write_csv(tmp_path / "log.csv", LOG.assign(timestamp=times), encoding="latin-1")
    elsewhere = os.environ | {"TZ": "America/Sao_Paulo", "LC_ALL": "th_TH.UTF-8"}
    run("sessrec", "init", "ws", "log.csv", "--encoding", "latin-1", cwd=tmp_path, env=elsewhere)
    assert_is_the_log(tmp_path / "ws")


def test_a_file_added_to_a_folder_is_read_and_a_broken_line_is_listed(tmp_path):
    logs = tmp_path / "days"
    logs.mkdir()
    write_csv(logs / "1.csv.gz", LOG[:2])
    sessrec.init(tmp_path / "ws", logs)
    (logs / "2.csv.gz").write_bytes(gzip.compress((LOG[2:].to_csv(index=False) + "cut,off\n").encode()))
    sessrec.build(tmp_path / "ws")
    assert rows(tmp_path / "ws", "select count(*) from subsessions") == [(2,)]
    [(file, reason, content)] = rows(tmp_path / "ws", "select file_name, reason, content from rejected_rows")
    assert (file, reason, content[:7]) == (str(logs / "2.csv.gz"), "unreadable line", "line 4:")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "ml.inter",
            "user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t5\t3\t{0}\n1\t6\t4\t{1}\n1\t7\t4\t{2}\n",
        ),
        ("ratings.csv", "userId,movieId,rating,timestamp\n1,7,4.0,{2}\n1,5,3.5,{0}\n1,6,4.0,{1}\n"),
        ("ratings.dat", "1::5::3::{0}\n1::6::4::{1}\n1::7::4::{2}\n"),
        (
            "events.csv",
            "timestamp,visitorid,event,itemid,transactionid\n{0}000,1,view,5,\n{1}000,1,addtocart,6,\n{2}000,1,view,7,\n",
        ),
    ],
    ids=["RecBole", "MovieLens", "MovieLens 1M", "RetailRocket"],
)
def test_users_without_sessions_are_cut_by_a_gap(name, text, tmp_path):
    (tmp_path / name).write_text(text.format(1_000_000_000, 1_000_001_800, 1_000_003_601))
    sessrec.init(tmp_path / "ws", tmp_path / name)
    first, second = "1@2001-09-09 01:46:40", "1@2001-09-09 02:46:41"
    found = rows(tmp_path / "ws", "select session_id, reference from stg_events order by 1, event_order")
    assert found == [(first, "5"), (first, "6"), (second, "7")]


def test_names_and_ids_that_look_like_code_stay_text(tmp_path):
    session, action, context = 'x"; drop table y; --', "{{ 1 / 0 }}'s click", "{% raise %} = 'a'"
    log = pd.DataFrame(
        {session: ["{{ s }}", "');--"], "action": action, "item_id": "=a", "shown": "=a|'b", context: "{{ c }}"}
    )
    root = tmp_path / 'o\'brien "{{ x }}"'
    root.mkdir()
    workspace = built(root / "ws", write_csv(root / "log.csv", log), columns={"session": session, "context": context})
    found = rows(workspace, "select session_id, clicked_item_id, raise_a from subsessions order by as_of")
    assert found == [("{{ s }}", "=a", "{{ c }}"), ("');--", "=a", "{{ c }}")]
    assert sum(sessrec.check(workspace=workspace)["verdict"] == "leak") == 0
