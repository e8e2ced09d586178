"""The leak audit."""

import logging

import pandas as pd

from sessrec.audit.finding import Finding
from sessrec.audit.raw_columns import find_suspects, raw_column_findings
from sessrec.audit.rebuilds import Rebuilds
from sessrec.audit.subjects import subject_of
from sessrec.audit.suspicion import overlap_findings, predictor_findings
from sessrec.database import Connection, identifier, one_row
from sessrec.errors import SessrecError
from sessrec.lineage import name_table, read_lineage
from sessrec.tasks import Task, default_table, task_of
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def check(
    table: str | None = None, *, cases: int = 300, cuts: int = 12, seed: int = 0, workspace: Location = None
) -> pd.DataFrame:
    """Audit the built features. Returns `verdict`, `test`, `subject` and `detail`; any verdict 'leak' is a failure.

    It covers the task of `table`, or else the log's own: its marts, and every dbt model with one row per case.
    """
    with Workspace.find(workspace).connect() as db:
        table = name_table(db, table or default_table(db))
        task = task_of(db, table)
        own_tables = [table, *_own_case_tables(db, task)]
        lineage = read_lineage(db, [*task.MARTS, *own_tables])
        subject = subject_of(db, lineage, task, own_tables)
        findings, suspects = overlap_findings(db, lineage), find_suspects(db, lineage)
        rebuilds = Rebuilds(db, lineage, subject, seed)
        if not rebuilds.choose(cases, cuts):
            raise SessrecError(f"{table} has no labelled case, so there is nothing to audit. Check the mapping.")
        if task.NAME == "reranking":
            findings += predictor_findings(db, subject.tables)
        log.info("Rebuilding features from single sessions.")
        findings += rebuilds.from_sessions() + raw_column_findings(lineage, suspects, rebuilds.readers_of)
        log.info("Rebuilding features from the log, cut off at %d moments.", cuts)
        findings += rebuilds.from_cut_logs()
    settings = lineage["raw_events"].settings
    if settings["item_attributes"] and not settings["item_columns"].get("valid_from"):
        detail = "They have no valid-from time, so nothing shows that they were known when a list was shown."
        findings.append(Finding("unaudited", "item attributes", ", ".join(settings["item_attributes"]), detail))
    order = ["ok", "unaudited", "warning", "leak"]
    findings.sort(key=lambda finding: order.index(finding.verdict))
    return pd.DataFrame(findings, columns=Finding._fields)


def _own_case_tables(db: Connection, task: Task) -> list[str]:
    """The user's dbt models that `train --table` could take."""
    with_key = "select table_name from information_schema.columns where column_name = ?"
    models = db.execute(
        f"select name from sessrec_models where is_current and name in ({with_key})", [task.KEY]
    ).fetchall()
    inner = read_lineage(db, task.MARTS)
    return [
        name
        for (name,) in sorted(models)
        if name not in inner
        and task.MARTS[0] in read_lineage(db, [name])
        and one_row(db, f"select count(*) = count(distinct {task.KEY}) from {identifier(name)}")[0]
    ]
