"""The SQL against the slow reference, on random logs."""

from collections import Counter

import pytest
import reference
from support import built, write_csv

from sessrec.lineage import LIST_MARTS, read_lineage
from sessrec.logs import sources
from sessrec.replay import replay
from sessrec.workspace import Workspace

SETTINGS = {
    "defaults": ({}, {}),
    "lagged and capped": (
        {"history_lag_seconds": 3, "steps_per_case": 4, "session_cap_events": 12, "session_cap_lists": 3},
        {"lag": 3, "steps_per_case": 4, "cap_events": 12, "cap_lists": 3},
    ),
}


@pytest.fixture(scope="module", params=[("defaults", False), ("lagged and capped", False), ("defaults", True)], ids=str)
def setup(request, tmp_path_factory):
    name, separate_lists = request.param
    folder = tmp_path_factory.mktemp("features")
    log = reference.random_log(0, separate_lists=separate_lists)
    workspace = Workspace(built(folder / "ws", write_csv(folder / "log.csv", log), settings=SETTINGS[name][0]))
    return workspace, log, separate_lists, SETTINGS[name][1]


def assert_matches(db, expected, rejected):
    def fetch(query):
        return db.sql(query).to_arrow_table().to_pylist()

    cases = fetch("select * replace (epoch(as_of) as as_of) from subsessions")
    events = fetch("from subsession_events order by step_number")
    candidates = fetch("from subsession_candidates order by position")
    assert sorted((case["session_id"], case["step"]) for case in cases) == sorted(expected)
    assert len(cases) > 10
    for case in cases:
        own = (
            [row for row in table if row["subsession_key"] == case["subsession_key"]] for table in (events, candidates)
        )
        wanted_case, *wanted_rows = expected[case["session_id"], case["step"]]
        for found, wanted in zip(([case], *own), ([wanted_case], *wanted_rows), strict=True):
            assert [{name: row[name] for name in each} for row, each in zip(found, wanted, strict=True)] == wanted
    assert dict(db.sql("select reason, count(*) from rejected_rows group by 1").fetchall()) == Counter(rejected)
    counts = (
        db.sql(f"select count(*) from {table}").fetchall()[0][0]
        for table in ("raw_events", "stg_events", "rejected_rows")
    )
    assert next(counts) == sum(counts)


def swap_log(db, records, folder, origin):
    sources.load(db, sources.describe(db, [write_csv(folder / "other.csv", records)], folder, "utf-8"), "given")
    db.execute(f"create temp view raw_events as select rowid, *, '{origin}' as _origin from given")


def test_dbt_builds_the_reference_features(setup):
    workspace, log, _, options = setup
    with workspace.connect() as db:
        assert_matches(db, *reference.features(log, **options))


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_same_sql_matches_on_other_logs(setup, seed, tmp_path):
    workspace, _, separate_lists, options = setup
    log = reference.random_log(seed, separate_lists=separate_lists)
    with workspace.connect() as db:
        lineage = read_lineage(db, LIST_MARTS)
        swap_log(db, log, tmp_path, "log")
        replay(db, lineage, with_history=True)
        assert_matches(db, *reference.features(log, **options))


@pytest.mark.parametrize("prefix", ["new", ""], ids=["new sessions", "sessions whose ids are stored"])
def test_scored_sessions_see_the_store_but_not_each_other_or_themselves(setup, prefix, tmp_path):
    workspace, stored, separate_lists, options = setup
    log = [
        row | {"session_id": prefix + row["session_id"]}
        for row in reference.random_log(9, separate_lists=separate_lists)
    ]
    with workspace.connect() as db:
        lineage = read_lineage(db, LIST_MARTS)
        swap_log(db, log, tmp_path, "request")
        replay(db, lineage)
        # A list with no click is a case too when it is sent to be scored; the reference has clicks only.
        db.execute("create temp table kept as from subsessions" + " where clicked_item_id is not null" * separate_lists)
        db.execute("create or replace temp view subsessions as from kept")
        assert_matches(db, *reference.features(log, stored=stored, **options))
