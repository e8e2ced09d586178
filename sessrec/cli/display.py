"""Results as a terminal shows them."""

import json
import re
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pandas as pd

    from sessrec.run import Run


def echo(text: str) -> None:
    """A log's text must not steer the terminal."""
    click.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda found: repr(found.group())[1:-1], text))


def show_profile(profile: "pd.DataFrame") -> None:
    width = profile["measure"].str.len().max()
    echo("\n".join(f"  {measure:{width}}  {value}" for measure, value in profile.itertuples(index=False)))


def show_training(run: "Run", as_json: bool, **more: str) -> None:
    cases, metrics = run.cases["validation"], run.metrics["validation"]
    if as_json:
        about = {"run": run.id, "model": run.model, "table": run.table, "split": "validation", "cases": cases}
        about |= {"metrics": metrics, "seconds": run.seconds, "device": run.device, "sees_future": run.sees_future}
        click.echo(json.dumps(about | more))
        return
    echo(
        f"Run {run.id} of {run.label}: {run.headline} {metrics[run.headline]:.4f} on {cases:,} validation cases, "
        f"in {run.seconds:.0f} s on {run.device}."
    )
    echo("Next: sessrec evaluate")


def show_evaluation(result: "pd.DataFrame", as_json: bool = False) -> None:
    rows = {str(name): row.dropna().to_dict() for name, row in result.iterrows()}
    about = result.attrs
    if as_json:
        click.echo(json.dumps(about | {"metrics": rows.pop(about["model"]), "baselines": rows}))
        return
    _show_heading(result)
    metrics = result.drop(columns=["mrr_gain", "gain_low", "gain_high"]).rename_axis(None).T
    echo(metrics.to_string(float_format="{:.4f}".format, na_rep="-", col_space=8) + "\n")
    for name, row in list(rows.items())[1:]:
        verdict = "better" if row["gain_low"] > 0 else "worse" if row["gain_high"] < 0 else "within noise"
        bounds = f"95% interval {row['gain_low']:+.4f} to {row['gain_high']:+.4f}"
        echo(f"MRR against {name}: {row['mrr_gain']:+.4f} ({bounds}): {verdict}")


def show_windows(result: "pd.DataFrame", as_json: bool) -> None:
    if as_json:
        windows = json.loads(result.to_json(orient="records", date_format="iso"))
        click.echo(json.dumps(result.attrs | {"windows": windows}))
        return
    _show_heading(result)
    echo(result.reset_index().to_string(index=False, float_format="{:.4f}".format))
    echo("\nlow and high bound the MRR with 95% confidence. The last columns are the baselines' MRR.")


def _show_heading(result: "pd.DataFrame") -> None:
    about = result.attrs
    cases = f"{about['cases']:,} {about['split']} cases of {about['table']}"
    echo(f"Run {about['run']}: {cases}, trained on {about['device']}\n")
    if about["sees_future"]:
        echo(f"{about['model']} SEES THE FUTURE. No real system could reach its scores this way.\n")
