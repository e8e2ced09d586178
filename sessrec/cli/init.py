import shlex

import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import echo, show_profile
from sessrec.cli.options import Pair, Pairs


@click.command("init")
@click.argument("folder", metavar="DIR")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True)
@click.option("--test", metavar="LOG", multiple=True, help="Sessions to test on, which feed no history or model.")
@click.option("--items", metavar="FILE", multiple=True, help="Item attributes, one row an item.")
@click.option(
    "--column",
    "columns",
    type=Pair(),
    metavar="ROLE=NAME",
    multiple=True,
    help="A column's role: session, user, time, time_offset, step, action, item, shown, prices, list, position, "
    "clicked, context or slot; in the item file, item_file or valid_from.",
)
@click.option(
    "--action",
    "actions",
    type=Pair(),
    metavar="NAME=KIND",
    multiple=True,
    help="An action's kind: click, item, shown, filter, sort or other.",
)
@click.option("--set", "settings", type=Pair(), multiple=True, help="A setting of dbt_project.yml.")
@options.encoding
def command(
    folder: str,
    logs: tuple[str, ...],
    test: tuple[str, ...],
    items: tuple[str, ...],
    columns: Pairs,
    actions: Pairs,
    settings: Pairs,
    encoding: str,
) -> None:
    """Make a workspace over CSV, TSV, Parquet or JSON Lines files, folders or globs."""
    named = {role: [name for each, name in columns if each == role] for role, _ in columns}
    profile = sessrec.init(
        folder,
        logs,
        test=test,
        items=items,
        columns=named,
        actions=dict(actions),
        settings=dict(settings),
        encoding=encoding,
    )
    show_profile(profile)
    echo(f"Next: cd {shlex.quote(folder)} && dbt run")
