import click

import sessrec
from sessrec.cli import options


@click.command("predict")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--run", help="An id or a name. The default is the latest.")
@click.option("--top", type=click.IntRange(1), metavar="N", help="By default a whole list, or 20 next items.")
@click.option(
    "--format", "layout", type=click.Choice(["long", "rsc19"]), default="long", help="A row an item, or a row a list."
)
@click.option("--explain", is_flag=True, help="Add the features that moved each item most.")
@click.option("--exclude-seen", is_flag=True, help="Next item: leave out what the session has touched.")
@click.option("--eligible", metavar="FILE", help="Next item: keep to the items of this file.")
@click.option("-o", "--output", required=True, metavar="OUT.{csv,parquet}")
@options.encoding
def command(
    logs: tuple[str, ...],
    run: str | None,
    top: int | None,
    layout: str,
    explain: bool,
    exclude_seen: bool,
    eligible: str | None,
    output: str,
    encoding: str,
) -> None:
    """Re-rank the list of every click that has no item, or give each session's next items."""
    sessrec.predict(
        logs,
        run,
        top=top,
        format=layout,
        explain=explain,
        exclude_seen=exclude_seen,
        eligible=eligible,
        output=output,
        encoding=encoding,
    )
