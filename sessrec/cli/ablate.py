import click

import sessrec
from sessrec.cli import options
from sessrec.cli.display import echo
from sessrec.cli.options import Pairs


@click.command("ablate")
@options.table
@click.option("--model", default="m1", show_default=True)
@options.settings
@click.option("--groups", is_flag=True, help="Leave out each feature group; the default for a model with no variants.")
@click.option("--variant", "variants", multiple=True, metavar="NAME", help="Only this one, such as M5 or prices.")
@click.option("--seeds", type=click.IntRange(1), default=5, show_default=True, metavar="N")
@options.as_json
def command(
    table: str | None, model: str, settings: Pairs, groups: bool, variants: tuple[str, ...], seeds: int, as_json: bool
) -> None:
    """Train a model with one part taken away at a time. The same command resumes."""
    result = sessrec.ablate(table, model, dict(settings), groups=groups, variants=variants, seeds=seeds)
    if as_json:
        click.echo(result.to_json(orient="index"))
        return
    shown = result[[]].copy()
    for name in (name for name in result.columns if f"{name}_margin" in result.columns):
        margins = result[f"{name}_margin"].map("±{:.3f}".format, na_action="ignore").fillna("")
        shown[name] = result[name].map("{:.3f}".format) + margins
    bounds = result[["delta_percent", "delta_low", "delta_high"]].itertuples(index=False)
    shown.insert(1, "delta_percent", ["-", *["{:+.1f} ({:+.1f}, {:+.1f})".format(*row) for row in bounds][1:]])
    shown.insert(2, "verdict", result["verdict"])
    echo(shown.rename_axis(None).to_string() + "\n")
    echo("\n".join(f"{name}: {change}" for name, change in result["change"][1:].items()))
    echo(f"\nTest cases, and 95% intervals: ± over {seeds} seeds, and for delta over seeds and sessions together.")
