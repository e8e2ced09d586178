import sys
from collections.abc import Iterator
from contextlib import suppress

import click

import sessrec
from sessrec.cli.display import echo

SHOWN_ROWS = 200


@click.command("sql")
@click.argument("statement", required=False)
@click.option("-o", "--output", metavar="OUT.{csv,parquet}", help="Write every row to a file.")
def command(statement: str | None, output: str | None) -> None:
    """Run a statement, or open a shell. The shell holds the database only while a statement runs."""
    if statement is not None or not sys.stdin.isatty():
        for each in [statement] if statement is not None else [sys.stdin.read()] if output else _statements(""):
            _run(each, output)
        return
    if output:
        raise click.UsageError("-o needs a statement.")
    with suppress(ImportError):
        import readline  # noqa: F401 - gives input() editing and history
    click.echo("End a statement with ; and leave with Ctrl-D.")
    for each in _statements("sql> "):
        try:
            _run(each, None)
        except sessrec.SessrecError as error:
            echo(f"Error: {error}")


def _statements(prompt: str) -> Iterator[str]:
    text = ""
    with suppress(EOFError):
        while (line := input(" " * len(prompt) if text else prompt)).strip() not in (".quit", ".exit"):
            text += line + "\n"
            if line.rstrip().endswith(";"):
                yield text
                text = ""
    if text.strip():
        yield text


def _run(statement: str, output: str | None) -> None:
    rows = sessrec.sql(statement, output=output, limit=SHOWN_ROWS + 1)
    if len(rows.columns):
        echo(rows.head(SHOWN_ROWS).to_string(index=False) if len(rows) else f"No rows of: {', '.join(rows.columns)}")
    if len(rows) > SHOWN_ROWS:
        click.echo(f"These are the first {SHOWN_ROWS} rows. Write them all with: -o OUT.csv", err=True)
