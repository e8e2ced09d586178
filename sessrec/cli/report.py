import click

import sessrec
from sessrec.cli.display import echo


@click.command("report")
@click.argument("runs", metavar="[RUN...]", nargs=-1)
@click.option("-o", "--output", default="report.html", show_default=True, metavar="OUT.html")
def command(runs: tuple[str, ...], output: str) -> None:
    """Write one HTML file on the first run, or the latest, with the others beside it."""
    echo(f"Wrote {sessrec.report(runs, output=output)}.")
