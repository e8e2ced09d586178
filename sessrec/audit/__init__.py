"""The leak audit."""

import logging

import pandas as pd

from sessrec.audit.comparison import Audited
from sessrec.audit.finding import Finding
from sessrec.audit.raw_columns import find_suspects, raw_column_findings
from sessrec.audit.rebuilds import Rebuilds
from sessrec.audit.suspicion import overlap_findings, predictor_findings
from sessrec.database import Connection, identifier, one_row
from sessrec.features import TABLES, find_features
from sessrec.lineage import MARTS, Lineage, name_table, read_lineage
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def check(
    table: str | None = None, *, cases: int = 300, cuts: int = 12, seed: int = 0, workspace: Location = None
) -> pd.DataFrame:
    """Audit the built features. Returns `verdict`, `test`, `subject` and `detail`; any verdict 'leak' is a failure.

    It covers the three case tables, every dbt model that has one row per case, and `table`.
    """
    with Workspace.find(workspace).connect() as db:
        read_lineage(db, MARTS)
        tables = list(
            dict.fromkeys(["subsessions", *_own_case_tables(db), *([name_table(db, table)] if table else [])])
        )
        lineage = read_lineage(db, [*MARTS, *tables])
        audited = _audited(db, lineage, tables)
        findings = overlap_findings(db, lineage)
        rebuilds = Rebuilds(db, lineage, audited, seed)
        has_cases = rebuilds.choose(cases, cuts)
        if has_cases:
            findings += predictor_findings(db, audited)
        suspects = find_suspects(db, lineage)
        if has_cases:
            log.info("Rebuilding features from single sessions.")
            findings += rebuilds.from_sessions()
        else:
            findings.append(
                Finding("unaudited", "rebuilds", "", "The log has no click on a shown list, so no feature to rebuild.")
            )
        findings += raw_column_findings(lineage, suspects, rebuilds.readers_of if has_cases else lambda _: [])
        if has_cases:
            log.info("Rebuilding features from the log, cut off at %d moments.", cuts)
            findings += rebuilds.from_cut_logs()
    settings = lineage["raw_events"].settings
    if settings["item_attributes"] and not settings["item_columns"].get("valid_from"):
        detail = "They have no valid-from time, so nothing shows that they were known when a list was shown."
        findings.append(Finding("unaudited", "item attributes", ", ".join(settings["item_attributes"]), detail))
    order = ["ok", "unaudited", "warning", "leak"]
    findings.sort(key=lambda finding: order.index(finding.verdict))
    return pd.DataFrame(findings, columns=Finding._fields)


def _own_case_tables(db: Connection) -> list[str]:
    """The user's dbt models over `subsessions` that `train --table` could take."""
    models = db.sql("""
        select name from sessrec_models
        where is_current and name in (select table_name from information_schema.columns
        where column_name = 'subsession_key')
    """).fetchall()
    inner = read_lineage(db, MARTS)
    return [
        name
        for (name,) in sorted(models)
        if name not in inner
        and "subsessions" in read_lineage(db, [name])
        and one_row(db, f"select count(*) = count(distinct subsession_key) from {identifier(name)}")[0]
    ]


def _audited(db: Connection, lineage: Lineage, tables: list[str]) -> list[Audited]:
    features = find_features(db, lineage, "subsessions")
    audited = [Audited(table, part, [each for each in features if each.part == part]) for part, table in TABLES.items()]
    for table in tables[1:]:
        own = [each for each in find_features(db, lineage, table) if each.part == "cases"]
        audited += [Audited(table, "cases", own)] if own else []
    return audited
