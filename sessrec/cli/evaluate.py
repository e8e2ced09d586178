import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import show_evaluation, show_windows


@click.command("evaluate")
@click.argument("run", required=False)
@click.option("--baseline", metavar="FILE", help="Your current system's predictions, as `predict` would write them.")
@click.option("--rolling", is_flag=True, help="Give the score over ten successive windows of time.")
@click.option("--window", metavar="90s|20m|8h|2d", help="The same, over windows of this length.")
@options.as_json
def command(run: str | None, baseline: str | None, rolling: bool, window: str | None, as_json: bool) -> None:
    """Show a run beside the baselines, on the test cases. RUN is an id or a name; the default is the latest."""
    show = show_windows if rolling or window else show_evaluation
    show(sessrec.evaluate(run, baseline=baseline, rolling=window or rolling), as_json)
