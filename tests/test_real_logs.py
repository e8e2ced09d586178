"""The public logs in ../shared/data. The expected counts are those that their owners publish."""

import pandas as pd
import pytest
from support import SHARED, built, needs_shared, rows, run

import sessrec

pytestmark = [needs_shared, pytest.mark.slow]


@pytest.mark.parametrize(
    ("log", "counts"),
    [
        ("yoochoose64/test.parquet", {"sessions": "15,324"}),
        ("globo/clicks.parquet", {"rows": "1,091,204", "sessions": "385,808", "items acted on": "20,075"}),
        ("ebnerd/behaviors.parquet", {"shown lists": "24,724, of up to 100 items"}),
        ("formats/diginetica-item-views.csv", {"rows used": "12,391"}),
        ("formats/yoochoose-clicks.tsv", {"rows": "70,278"}),
        ("formats/otto.jsonl", {"sessions": "20"}),
    ],
)
def test_each_loads_with_no_option_and_passes_the_audit(log, counts, tmp_path):
    workspace = built(tmp_path / "ws", SHARED / log)
    assert dict(rows(workspace, "select measure, value from log_profile")).items() >= counts.items()
    assert "leak" not in set(sessrec.check(cuts=2, workspace=workspace)["verdict"])


def test_trivago_from_files_to_a_submission(tmp_path):
    data, workspace = SHARED / "trivago", tmp_path / "ws"
    run("sessrec", "init", "ws", data / "log.csv.gz", "--items", data / "item_metadata.csv.gz", cwd=tmp_path)
    for command in ("dbt run", "dbt test", "dbt docs generate", "sessrec check --cuts 3", "sessrec train --model last"):
        run(*command.split(), cwd=workspace)
    log = pd.read_csv(data / "log.csv.gz", dtype=str).query("action_type == 'clickout item'")
    positions = [
        shown.split("|").index(item) + 1
        for item, shown in log[["reference", "impressions"]].to_numpy()
        if item in shown.split("|")
    ]
    assert rows(workspace, "select count(*), sum(clicked_position) from subsessions") == [
        (len(positions), sum(positions))
    ]
    assert rows(workspace, "select clicks from explore_click_positions limit 1") == [(positions.count(1),)]
    [(comment,)] = rows(
        workspace, "select comment from duckdb_columns() where table_name = 'subsessions' and column_name = 'as_of'"
    )
    assert comment.startswith("When the list was shown")

    run("sessrec", "predict", data / "test_semicolons.csv", "--format", "rsc19", "-o", "submission.csv", cwd=workspace)
    asked = pd.read_csv(data / "test_semicolons.csv", sep=";", dtype=str).query(
        "action_type == 'clickout item' and reference.isna()"
    )
    given = pd.read_csv(workspace / "submission.csv", dtype=str)
    assert given.iloc[:, :4].to_numpy().tolist() == asked.iloc[:, :4].to_numpy().tolist()
    assert (
        given["item_recommendations"].str.split().map(sorted).tolist()
        == asked["impressions"].str.split("|").map(sorted).tolist()
    )


@pytest.mark.parametrize(("name", "cases"), [("diginetica", 60_858), ("yoochoose64", 55_898)])
def test_the_standard_splits_keep_every_test_case(name, cases, tmp_path):
    filters = {"min_session_items": 2, "min_item_events": 5, "drop_test_only_targets": True}
    workspace = built(
        tmp_path / "ws", SHARED / name / "train.parquet", test=SHARED / name / "test.parquet", settings=filters
    )
    assert rows(workspace, "select count(*) from next_items where split = 'test'") == [(cases,)]
