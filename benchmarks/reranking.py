"""Re-ranking accuracy, pooled over rolling time folds, with what each group of features adds.

Usage: python benchmarks/reranking.py LOG [--items FILE] [--skip MODEL...]

Each fold tests on a tenth of the clicks, from the seventh tenth to the last. It stops early on the tenth before
that, and trains on everything earlier.
"""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measuring import cost, print_table

import sessrec
from sessrec.database import connect, parquet
from sessrec.metrics import interval
from sessrec.reranking.metrics import case_outcomes, summarise

MODELS = ["last", "pos", "m1", "gbdt", "set-transformer", "blend"]
ABLATIONS = {
    f"without {names}": {"without": names}
    for names in ("position,order", "recency", "prices", "popularity,trends", "user")
}
ABLATIONS["with the thesis's features alone"] = {"only": "base"}


def run_folds(workspace: Path, models: list[str]) -> tuple[dict[str, pd.DataFrame], dict[str, float]]:
    outcomes: dict[str, list[pd.DataFrame]] = defaultdict(list)
    seconds: dict[str, float] = {}
    project = workspace / "dbt_project.yml"
    for tenths in (6, 7, 8, 9):
        project.write_text(re.sub(r"test_share: .*", f"test_share: {(10 - tenths) / 10}", project.read_text()))
        cost("dbt", "run", cwd=workspace)
        end = f"select quantile_disc(clicked_at, {(tenths + 1) / 10}) from int_cases where is_usable"
        table = f"select * from subsessions where clicked_at <= ({end})"
        jobs = {model: (model, {"runs": "gbdt,set-transformer"} if model == "blend" else {}) for model in models}
        for name, (model, settings) in (jobs | {name: ("gbdt", each) for name, each in ABLATIONS.items()}).items():
            try:
                run = sessrec.train(table, model, settings, name=name, workspace=workspace)
            except sessrec.SessrecError as error:  # the log lacks that group
                print(name, error, file=sys.stderr)
                continue
            print(tenths, name, run.metrics["test"]["mrr"], file=sys.stderr, flush=True)
            seconds[name] = run.seconds
            with connect() as db:
                outcomes[name].append(case_outcomes(db, parquet(run.predictions)).query("model == @model"))
    return {name: pd.concat(folds).set_index("subsession_key") for name, folds in outcomes.items()}, seconds


def difference(cases: pd.DataFrame, other: pd.DataFrame) -> str:
    gains = 1 / cases["rank"] - 1 / other["rank"]
    low, high = interval(gains, cases["session_key"])
    return "" if cases is other else f"{gains.mean():+.3f} ({low:+.3f}, {high:+.3f})"


def main(log: str, items: str | None, skip: list[str]) -> None:
    with TemporaryDirectory() as folder:
        sessrec.init(folder, log, items=items)
        outcomes, seconds = run_folds(Path(folder), [model for model in MODELS if model not in skip])
    rows = []
    for name, cases in outcomes.items():
        metrics = summarise(cases, name not in ("pos", "last"))
        figures = [f"{metrics[each]:.3f}" if each in metrics else "" for each in ("mrr", "nll", "calibration_error")]
        gains = [difference(cases, outcomes[other]) for other in ("last", "gbdt")]
        rows.append(
            [
                f"`{name}`" if name in MODELS else f"`gbdt` {name}",
                figures[0],
                *gains,
                *figures[1:],
                f"{seconds[name]:.0f} s",
            ]
        )
    print(f"{len(outcomes['gbdt']):,} test cases\n")
    print_table(["Model", "MRR", "against `last`", "against `gbdt`", "NLL", "Calibration error", "Last fold"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("--items")
    parser.add_argument("--skip", nargs="*", default=[])
    main(**vars(parser.parse_args()))
