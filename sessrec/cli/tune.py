from typing import Any

import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import echo, show_training
from sessrec.cli.options import Pair, Pairs

Count = click.IntRange(0)


@click.command("tune")
@options.table
@options.model
@click.option("--set", "settings", type=Pair(), multiple=True, help="Fix a setting.")
@click.option("--space", type=Pair(), multiple=True, help="Search a setting within LOW..HIGH, or among A,B,C.")
@click.option("--trials", type=click.IntRange(1), metavar="N", help="Before the top phase. 30 if there is no --time.")
@click.option("--time", "time_limit", metavar="90s|20m|8h", help="For all trials, over all resumptions.")
@click.option("--method", type=click.Choice(["fast", "thesis"]), help="By default fast. thesis is GP-UCB.")
@click.option("--preset", type=click.Choice(["thesis"]), help="That method, with 180 + 1,200 + 150 trials.")
@click.option("--random", "random_trials", type=Count, metavar="N", help="How many of the trials start the search off.")
@click.option("--top", metavar="N,N...", help="How many of the best are rerun in each round of the top phase.")
@click.option("--reruns", type=Count, metavar="N", help="New seeds for each of them in each round.")
@click.option("--name", help="Of the study and its run. The default is the model's.")
@options.seed
@options.refit
@options.as_json
def command(settings: Pairs, space: Pairs, as_json: bool, **others: Any) -> None:
    """Search a model's settings on validation cases, and train a run with the best. The same command resumes."""
    tuned = sessrec.tune(settings=dict(settings), space=dict(space), **others)
    if tuned is None:
        return
    if not as_json:
        echo(f"Repeat it with: {tuned.command}")
    show_training(tuned.run, as_json, command=tuned.command)
