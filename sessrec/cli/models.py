import textwrap

import click

import sessrec
from sessrec.cli.display import echo


@click.command("models")
def command() -> None:
    """List the models and their settings."""
    for name, description, settings in sessrec.models().itertuples(index=False):
        pairs = " ".join(
            f"{key}={','.join(value) if isinstance(value, tuple) else value}" for key, value in settings.items()
        )
        echo(f"{name}: {description}\n{textwrap.fill(pairs, 116, initial_indent='    ', subsequent_indent='    ')}")
