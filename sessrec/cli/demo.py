import click

import sessrec
from sessrec.cli.display import echo, show_evaluation


@click.command("demo")
@click.argument("folder", metavar="[DIR]", default="sessrec-demo")
def command(folder: str) -> None:
    """Build, train, evaluate and report on a simulated log, in a new workspace."""
    show_evaluation(sessrec.demo(folder))
    echo(f"\nThe log is simulated. Its workspace is {folder}, and its report {folder}/report.html.")
