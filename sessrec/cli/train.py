import json

import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import echo
from sessrec.cli.options import Pair, Pairs


@click.command("train")
@click.option("--table", help="subsessions, next_items, or a table, view or query with the key of one.")
@click.option("--model", help="See `sessrec models`. The default is the best for the task.")
@click.option("--set", "settings", type=Pair(), multiple=True, help="A setting of the model.")
@click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, metavar="N")
@click.option("--name", help="A name to find the run by.")
@click.option("--refit", is_flag=True, help="Then train once more on the whole log, for production.")
@options.as_json
def command(
    table: str | None, model: str | None, settings: Pairs, seed: int, name: str | None, refit: bool, as_json: bool
) -> None:
    """Train a model and store the run."""
    run = sessrec.train(table, model, dict(settings), seed=seed, name=name, refit=refit)
    cases, metrics = run.cases["validation"], run.metrics["validation"]
    headline = "mrr" if "mrr" in metrics else "mrr@20"
    if as_json:
        about = {"run": run.id, "model": run.model, "table": run.table, "split": "validation", "cases": cases}
        click.echo(
            json.dumps(
                about
                | {"metrics": metrics, "seconds": run.seconds, "device": run.device, "sees_future": run.sees_future}
            )
        )
    else:
        echo(
            f"Run {run.id} of {run.label}: {headline} {metrics[headline]:.4f} on {cases:,} validation cases, in "
            f"{run.seconds:.0f} s on "
            f"{run.device}."
        )
        echo("Next: sessrec evaluate")
