import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import show_training
from sessrec.cli.options import Pairs


@click.command("train")
@options.table
@options.model
@options.settings
@options.seed
@click.option("--name", help="A name to find the run by.")
@click.option("--from", "start", metavar="RUN", help="Continue this run on the cases that came after it.")
@options.refit
@options.as_json
def command(
    table: str | None,
    model: str | None,
    settings: Pairs,
    seed: int,
    name: str | None,
    start: str | None,
    refit: bool,
    as_json: bool,
) -> None:
    """Train a model and store the run."""
    show_training(sessrec.train(table, model, dict(settings), seed=seed, name=name, start=start, refit=refit), as_json)
