import shlex

import click

import sessrec
from sessrec.cli.display import echo


@click.command("export")
@click.argument("run")
@click.argument("folder", metavar="DIR")
def command(run: str, folder: str) -> None:
    """Write a run, its SQL and today's history to a folder that serves with no workspace."""
    sessrec.export(run, folder)
    echo(f"Next: sessrec serve {shlex.quote(folder)}")
