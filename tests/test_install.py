"""The package works away from the checkout, and so do the commands in the docs."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pandas as pd
import pytest
from support import BIN, ROOT, run, slow_but, write_csv

from sessrec.simulated import simulate


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The files that git tracks or would add, as a repository of their own."""
    folder = tmp_path_factory.mktemp("clone")
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for command in ("init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize("source", slow_but(["wheel", "git"], "wheel"))
def test_an_installed_package_runs_the_main_job(clone, source, tmp_path):
    venv.create(tmp_path / "env")
    python = tmp_path / "env" / "bin" / "python"
    if source == "wheel":
        run("pip", "wheel", "--no-deps", "-w", tmp_path, clone, cwd=tmp_path)
    package = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{clone.as_uri()}"
    run("pip", "--python", python, "install", "--no-deps", package, cwd=tmp_path)
    # The dependencies are borrowed. A plain path does not run the .pth file there that points at the checkout.
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output([python, "-c", "import sessrec; print(sessrec.__file__)"], cwd=tmp_path, text=True)
    assert Path(where.strip()).is_relative_to(packages)

    shown = run(python.parent / "sessrec", "demo", cwd=tmp_path).stdout
    assert re.search(r"MRR against pos: \+.*better", shown)
    assert "Confusion matrix" in (tmp_path / "sessrec-demo" / "report.html").read_text()
    simulate(5, seed=3)[0].assign(reference="").to_csv(tmp_path / "new.csv", index=False)
    run(python.parent / "sessrec", "predict", "../new.csv", "-o", "../out.csv", cwd=tmp_path / "sessrec-demo")
    assert pd.read_csv(tmp_path / "out.csv")["session_id"].nunique() == 5


def test_the_checkout_is_a_workspace(clone):
    for command in ("dbt run", "dbt test", "sessrec train --table subsessions"):
        run(*command.split(), cwd=clone)
    assert "blend (subsessions): Combines runs" in run("sessrec", "models", cwd=clone).stdout


def test_the_shipped_log_is_the_simulators():
    for name, frame in zip(("log", "items"), simulate(), strict=True):
        shipped = pd.read_csv(ROOT / "sessrec" / "simulated" / f"{name}.csv.gz", dtype=str, keep_default_na=False)
        assert shipped.equals(frame.astype(str))


def follow(page, folder, prelude="", skip=0, **environment):
    """Shell blocks are run and diffs are applied, in order. `.ci/run` itself does what the README's first two do."""
    script = ["set -e", prelude]
    for kind, block in re.findall(r"```(sh|diff)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[skip:]:
        script.append(block if kind == "sh" else f"git apply --unidiff-zero <<'END'\n{block}END")
    environment["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)], cwd=folder, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def test_the_plug_in_tutorial(workspace, tmp_path):
    """The package is installed beside the environment, and not into it."""
    pip = 'pip() { command pip "$@" --target "$PYTHONPATH"; }'
    done = follow("plug-ins.md", workspace, pip, PYTHONPATH=str(tmp_path / "site"))
    assert re.search(r"MRR against pos: \+.*better", done.stdout)
    assert len((workspace / "my-models" / "linear.py").read_text().splitlines()) < 50


def test_the_tutorial(tmp_path):
    done = follow("tutorial.md", tmp_path)
    assert "LEAK      click changed: subsessions.seconds_to_click" in done.stdout
    assert pd.read_csv(tmp_path / "sessrec-demo" / "ranked.csv")["reasons"].str.contains("matches_filter").any()


def test_help_imports_nothing_heavy():
    code = "import sys, sessrec.cli; assert not {'pandas', 'duckdb', 'numpy', 'dbt', 'keras'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_notebook(tmp_path):
    cells = json.loads((ROOT / "docs" / "explore.ipynb").read_text())["cells"]
    *first, last = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code").splitlines()
    shown = run("python", "-c", "\n".join([*first, f"print({last}['item_id'][0])"]), cwd=tmp_path).stdout
    assert shown.strip() == "0004"


# Budgets are cut, and a server is asked what the page asks it and then stopped.
HURRIED = """
sessrec() {
    case $1 in
        tune) command sessrec "${@/20m/1s}" --top 0 ;;
        check) command sessrec check --cuts 1 ;;
        serve)
            command sessrec "$@" --port 0 2> said & trap "kill $!" EXIT
            until address=$(grep -o 'http://[0-9.:]*' said); do kill -0 $!; sleep 0.2; done ;;
        *) command sessrec "$@" ;;
    esac
}
curl() { command curl --noproxy '*' -sS --fail-with-body "${@/localhost:8000/$address}"; }
"""


def test_the_readme_and_the_daily_routine(simulated, tmp_path):
    log = simulated[0].sort_values("timestamp", kind="stable")
    (tmp_path / "clicks").mkdir()
    (tmp_path / "ws").mkdir()
    write_csv(tmp_path / "clicks" / "2026-01-01.csv", log[: len(log) // 2])
    write_csv(tmp_path / "ws" / "2026-01-02.csv", log[len(log) // 2 :])
    write_csv(tmp_path / "ws" / "new.csv", log[-50:].assign(reference=""))
    assert "MRR against last" in follow("../README.md", tmp_path, HURRIED, skip=2).stdout
    assert re.search(r"int_slot_history .*UPDATED", follow("scaling.md", tmp_path / "ws").stdout)
    assert '"item_id":"0042"' in follow("serving.md", tmp_path / "ws", HURRIED).stdout
    for page in ("your-log.md", "tuning.md"):
        follow(page, tmp_path / "ws", HURRIED)
