"""What a released sessrec stored opens whole. The release's own code is taken from git, and run."""

import os
import subprocess

import pandas as pd
import pytest
from support import ROOT, run, write_csv

import sessrec

RELEASES = {"0.1.0": "0444e9d"}
SMALL = {"width": 8, "epochs": 1, "steps": 1}
MODELS = {
    "gbdt": {},
    "m1": {"list_units": 4, "step_units": 4, "joint_units": 4, "epochs": 1},
    "two-stage": SMALL,
    "pop": {},
    "sessnet-bert": SMALL | {"layers": 2},
}


@pytest.mark.parametrize("commit", RELEASES.values())
def test_a_workspace_and_its_runs(commit, simulated, tmp_path):
    archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the release's commit")
    (tmp_path / "old").mkdir()
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=tmp_path / "old", check=True)
    log = simulated[0]
    write_csv(tmp_path / "log.csv", log[: len(log) // 3])
    clicks = log.index[log["action"] == "click"]
    new = log[: clicks[-1] + 1].query("session_id == session_id.iloc[-1]").copy()
    new.loc[clicks[-1], "reference"] = ""
    write_csv(tmp_path / "new.csv", new)
    script = f"""
import sessrec
assert not hasattr(sessrec, "serve")
sessrec.init("ws", "log.csv")
sessrec.build("ws")
for model, settings in {MODELS}.items():
    run = sessrec.train(model=model, settings=settings, name=model, workspace="ws")
    sessrec.predict("new.csv", run, output=model + ".parquet", workspace="ws")
"""
    run("python", "-c", script, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path / "old")})

    workspace = tmp_path / "ws"
    for model in MODELS:
        expected = pd.read_parquet(tmp_path / f"{model}.parquet")["score"].tolist()
        assert sessrec.predict(tmp_path / "new.csv", model, workspace=workspace)["score"].tolist() == pytest.approx(
            expected, abs=1e-4
        )
        if model == "two-stage":
            assert sessrec.load(model, workspace=workspace).recommend(new[:-1])["score"].tolist() == pytest.approx(
                expected, abs=1e-4
            )
        if model == "gbdt":
            click = new.iloc[-1].to_dict()
            served = sessrec.load(model, workspace=workspace).rerank(
                new[:-1], click["shown"].split("|"), click["prices"].split("|"), click
            )
            assert served["score"].tolist() == pytest.approx(expected, abs=1e-4)
    assert sessrec.train(start="pop", refit=True, workspace=workspace).continues
    assert (
        "Feature importance"
        in sessrec.report(["gbdt", "m1"], output=tmp_path / "report.html", workspace=workspace).read_text()
    )
