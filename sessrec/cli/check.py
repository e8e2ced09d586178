import click

import sessrec
from sessrec.cli.display import echo


@click.command("check")
@click.option("--table", help="Audit this table, view or query too, as `train` would take it.")
@click.option(
    "--cases", type=click.IntRange(1), default=300, metavar="N", help="Cases to rebuild from their own session."
)
@click.option("--cuts", type=click.IntRange(1), default=12, metavar="N", help="Moments at which to cut the whole log.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N")
def command(table: str | None, cases: int, cuts: int, seed: int) -> None:
    """Audit the features for leaks, your own included. Exits with 1 if it finds one."""
    findings = sessrec.check(table, cases=cases, cuts=cuts, seed=seed)
    for verdict, test, subject, detail in findings.itertuples(index=False):
        echo(f"{verdict.upper():9} {test}{f': {subject}' if subject else ''}\n          {detail}")
    leaks = findings.loc[findings["verdict"] == "leak", "subject"].unique()
    if len(leaks):
        raise click.ClickException(f"Leaks in: {', '.join(leaks)}. Mend the SQL or the mapping, then run dbt run.")
    echo("No leak found.")
