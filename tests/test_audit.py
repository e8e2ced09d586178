"""Leaks planted in a workspace's own SQL, each of which `sessrec check` has to name."""

import pytest
from support import built, edit, run

import sessrec

CASE_COLUMNS = {
    "whole_log": "(select count(*) from {{ ref('stg_events') }} as e where e.action = 'click')",
    "next_click": "lead(cases.clicked_position) over (partition by cases.session_key order by cases.event_order)",
    "final_length": "(select count(*) from {{ ref('stg_events') }} as e where e.session_key = cases.session_key)",
    "until_click": "epoch(cases.clicked_at) - epoch(cases.as_of)",
    "with_this_click": "avg(cases.clicked_position) over (partition by cases.session_key order by cases.event_order)",
    "other_sessions": "rank() over (order by cases.as_of)",
    "from_raw": "(select log.session_size::int from {{ ref('raw_events') }} as log where log.rowid = cases.row_id)",
    "honest": """avg(cases.clicked_position) over (
        partition by cases.session_key order by cases.event_order rows between unbounded preceding and 1 preceding)""",
}
SLOT_COLUMNS = """
    (select clicks from {{ ref('all_clicks') }} as a where a.item_key = candidates.item_key) as whole_log_in_history,
    loose.views as not_strict,
    candidates.price,"""


@pytest.fixture(scope="module")
def planted(simulated, tmp_path_factory):
    log = simulated[0].copy()
    sessions = log.groupby("session_id")["timestamp"]
    log["session_size"] = sessions.transform("size")
    log["next_seen"] = sessions.shift(-1) * 1000
    log["clicked_copy"] = log["reference"]
    workspace = tmp_path_factory.mktemp("audit") / "ws"
    sessrec.init(workspace, log, columns={"context": "clicked_copy"})
    models = workspace / "dbt_project" / "models"
    (models / "history" / "all_clicks.sql").write_text(
        "select item_key, max(clicks) as clicks from {{ ref('item_touch_history') }} group by 1"
    )
    (models / "marts" / "mine.sql").write_text("select *, clicked_position % 2 as parity from {{ ref('subsessions') }}")
    columns = "".join(f"{sql} as {name},\n" for name, sql in CASE_COLUMNS.items())
    edit(models / "marts" / "subsessions.sql", "cases.earlier_clicks,", columns + "cases.earlier_clicks,")
    edit(models / "marts" / "subsession_candidates.sql", "candidates.price,", SLOT_COLUMNS)
    edit(models / "marts" / "subsession_candidates.sql", "from candidates", """from candidates
        asof left join {{ ref('item_view_history') }} as loose
        on candidates.item_key = loose.item_key and candidates.history_until >= loose.known_at""")  # fmt: skip
    sessrec.build(workspace)
    return workspace, sessrec.check(cuts=4, workspace=workspace)


@pytest.mark.parametrize(
    ("subject", "test"),
    [
        ("subsessions.whole_log", "log cut off at the case"),
        ("subsessions.next_click", "session ended at the click"),
        ("subsessions.final_length", "session ended at the click"),
        ("subsessions.until_click", "click changed"),
        ("subsessions.with_this_click", "click changed"),
        ("subsessions.other_sessions", "session scored alone"),
        ("subsessions.clicked_copy_value", "single feature"),
        ("subsession_candidates.whole_log_in_history", "log cut off at the case"),
        ("subsession_candidates.not_strict", "log cut off at the case"),
        ("mine.parity", "click changed"),
        ("session_size", "raw column"),
    ],
)
def test_a_planted_leak_is_named(planted, subject, test):
    leaks = planted[1].query("verdict == 'leak'")
    assert any(name.endswith(subject.rpartition(".")[2]) for name in leaks.query("test == @test")["subject"]), leaks


def test_nothing_honest_is_accused(planted):
    accused = {subject.rpartition(".")[2] for subject in planted[1].query("verdict == 'leak'")["subject"]}
    leaky = {
        *CASE_COLUMNS,
        "context_clicked_copy_value",
        "whole_log_in_history",
        "not_strict",
        "parity",
        "session_size",
    }
    assert accused <= leaky - {"honest"}
    [unused] = planted[1].query("verdict == 'warning'").itertuples()
    assert (unused.subject, "next event's time" in unused.detail) == ("next_seen", True)


def test_the_command_fails_with_an_example(planted):
    failed = run("sessrec", "check", "--cuts", "1", cwd=planted[0], ok=False)
    assert "LEAK      click changed: subsessions.until_click\n          In session sim-" in failed.stdout
    assert "It is read by subsessions.from_raw" in failed.stdout


def test_the_shipped_sql_passes_and_says_what_it_cannot_audit(store):
    passed = run("sessrec", "check", "--cuts", "4", cwd=store)
    assert "UNAUDITED item attributes: properties" in passed.stdout
    assert "cannot be audited" in passed.stdout


def test_a_join_made_loose_in_the_macro_is_caught(workspace):
    edit(workspace / "dbt_project/macros/as_of.sql", "~ ' > ' ~", "~ ' >= ' ~")
    sessrec.build(workspace)
    leaks = sessrec.check(cuts=3, workspace=workspace).query("verdict == 'leak'")
    assert "subsession_candidates.global_views" in set(leaks["subject"])


def test_test_sessions_that_are_in_the_training_log(simulated, tmp_path):
    log = simulated[0]
    copied = log.head(200).assign(session_id=lambda frame: frame["session_id"] + " again")
    findings = sessrec.check(cuts=1, workspace=built(tmp_path / "ws", log, test=copied))
    assert findings.query("verdict == 'leak'")["test"].tolist() == ["train and test overlap"]
