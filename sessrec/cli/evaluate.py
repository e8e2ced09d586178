import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import show_evaluation


@click.command("evaluate")
@click.argument("run", required=False)
@click.option("--baseline", metavar="FILE", help="Your current system's predictions, as `predict` would write them.")
@options.as_json
def command(run: str | None, baseline: str | None, as_json: bool) -> None:
    """Show a run beside the baselines, on the test cases. RUN is an id or a name; the default is the latest."""
    show_evaluation(sessrec.evaluate(run, baseline=baseline), as_json)
