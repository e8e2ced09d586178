"""Options that several commands take."""

import click


class Pair(click.ParamType[tuple[str, str]]):
    name = "KEY=VALUE"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[str, str]:
        key, equals, text = value.partition("=")
        if not equals:
            self.fail(
                f"{value} has no '='. Write it as {param.make_metavar(ctx) if param and ctx else self.name}.",
                param,
                ctx,
            )
        return key.strip(), text


Pairs = tuple[tuple[str, str], ...]
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
table = click.option("--table", help="subsessions, next_items, or a table, view or query with the key of one.")
model = click.option("--model", help="See `sessrec models`. The default is the best for the task.")
settings = click.option("--set", "settings", type=Pair(), multiple=True, help="A setting of the model.")
seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, metavar="N")
refit = click.option("--refit", is_flag=True, help="Then train once more on the whole log, for production.")
encoding = click.option(
    "--encoding", type=click.Choice(["utf-8", "utf-16", "latin-1"]), default="utf-8", help="Of CSV files."
)
