import textwrap

import click

import sessrec
from sessrec.cli.display import echo


@click.command("models")
def command() -> None:
    """List the models and their settings."""
    for name, table, description, settings in sessrec.models().itertuples(index=False):
        pairs = " ".join(
            f"{key}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
            for key, value in settings.items()
        )
        echo(f"{name} ({table}): {description}")
        echo(textwrap.indent(textwrap.fill(pairs or "no settings", 116), "    "))
