"""The whole job on the simulated log."""

import logging
from pathlib import Path

import pandas as pd

from sessrec.building import build
from sessrec.creation import init
from sessrec.evaluation import evaluate
from sessrec.reporting import report
from sessrec.training import train

log = logging.getLogger("sessrec")
SIMULATED = Path(__file__).parent / "simulated"


def demo(folder: str | Path = "sessrec-demo") -> pd.DataFrame:
    """Make a workspace over the simulated log, build it, train the default model, and write `report.html`.

    Returns the evaluation.
    """
    log.info("This log is simulated: its scores say nothing about real ones.")
    project = Path(folder) / "dbt_project.yml"
    if not (project.exists() and "simulated/log.csv.gz" in project.read_text(encoding="utf-8")):
        init(folder, SIMULATED / "log.csv.gz", items=SIMULATED / "items.csv.gz")
    build(folder)
    run = train(workspace=folder)
    report([run], output=Path(folder) / "report.html", workspace=folder)
    return evaluate(run, workspace=folder)
