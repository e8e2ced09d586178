import click

import sessrec
from sessrec.cli.display import echo


@click.command("runs")
@click.argument("names", metavar="[RUN...]", nargs=-1)
def command(names: tuple[str, ...]) -> None:
    """List the runs, or set the named ones side by side with the settings in which they differ."""
    runs = sessrec.runs(names)
    if runs.empty:
        echo("There are no runs yet. Make one with: sessrec train")
        return
    cells = runs.map(lambda value: f"{value:.4f}" if isinstance(value, float) else value, na_action="ignore")
    echo((cells.T if names else cells).rename_axis(index=None, columns=None).fillna("-").to_string())
