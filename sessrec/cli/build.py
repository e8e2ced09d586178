import click

import sessrec
from sessrec.cli.display import show_profile


@click.command("build")
def command() -> None:
    """Build the tables, as `dbt run` does, but all or nothing."""
    show_profile(sessrec.build())
