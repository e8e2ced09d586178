"""Fit on train, choose on validation, and keep the test cases' rankings for `evaluate`."""

import logging
import re
import secrets
import shutil
import time
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from models_py import Reranker
from sessrec.batching import SnapshotCases
from sessrec.database import connect, literal, one_row, parquet
from sessrec.encoding import Encoders
from sessrec.errors import SessrecError
from sessrec.features import choose_features, find_features
from sessrec.lineage import MARTS, fingerprint, name_table, read_lineage
from sessrec.members import add_scores, find_members, score_features, table_features
from sessrec.metrics import case_outcomes, summarise
from sessrec.registry import DEFAULT, find_model, make_config, with_baselines
from sessrec.replay import read_cutoffs
from sessrec.run import Run, draft_folder
from sessrec.scoring import write_rankings
from sessrec.snapshot import Snapshot, new_snapshot
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def train(
    table: str = "subsessions",
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    seed: int = 0,
    name: str | None = None,
    refit: bool = False,
    workspace: Location = None,
) -> Run:
    """Train `model` on the cases of `table`, which is a table, a view or a query, and store the run.

    With `refit`, the stored model is trained once more on the whole log; the scores are those from before.
    """
    started, created = time.perf_counter(), datetime.now(UTC)
    home, model = Workspace.find(workspace), model or DEFAULT
    kind = find_model(model, home)
    config = make_config(model, kind, settings or {})
    run_id = f"{created:%Y%m%d-%H%M%S}-{re.sub(r'[^A-Za-z0-9-]', '_', model)}-{secrets.token_hex(2)}"
    with new_snapshot() as snapshot:
        with home.connect() as db:
            table = name_table(db, table)
            lineage = read_lineage(db, [*MARTS, table])
            features = choose_features(find_features(db, lineage, table), config, kind.parts)
            members = find_members(home, config.runs, lineage) if hasattr(config, "runs") else []
            if members and refit:
                raise SessrecError(f"{model} cannot be refitted: its weights need cases that its runs have not seen.")
            cutoffs = read_cutoffs(db)
            log.info("Reading the cases of %s.", table)
            wanted = table_features(members) if members else features
            snapshot.write(db, lineage, table, wanted, most_slots=config.most_slots)
            has_test_file = one_row(db, "select exists (from int_cases where origin = 'test')")[0]
        _require_cases(snapshot, table, has_lists=lineage["raw_events"].settings["layout"] != "no_lists")
        if members:
            add_scores(snapshot, members)
            features, config = (
                score_features(members),
                config.model_copy(update={"runs": tuple(run.id for run in members)}),
            )
        splits = snapshot.splits
        log.info(
            "Training %s. Cases: %s.",
            model,
            ", ".join(f"{len(splits[s]):,} {s}" for s in sorted(splits, key=lambda s: splits[s].start)),
        )
        encoders = Encoders.fit(snapshot, features, splits["train"])
        cases = {split: SnapshotCases(snapshot, encoders, span) for split, span in splits.items()}
        fitted = kind(config, encoders.model_schema, seed)
        fitted.fit(cases["train"], cases["validation"])
        history = fitted.history

        with draft_folder(home, run_id) as draft:
            metrics = {
                "validation": _measure({model: fitted}, cases["validation"], snapshot.folder / "validation.parquet")
            }
            if "test" in cases:
                metrics["test"] = _measure(with_baselines(model, fitted), cases["test"], draft / "predictions.parquet")
            if refit:
                whole = range(splits["validation" if has_test_file or "test" not in splits else "test"].stop)
                log.info("Training again on all %s cases.", f"{len(whole):,}")
                encoders = Encoders.fit(snapshot, features, whole)
                fitted = kind(fitted.refit_config(), encoders.model_schema, seed)
                fitted.fit(SnapshotCases(snapshot, encoders, whole), None)
            run = Run(
                id=run_id,
                name=name,
                created=created,
                model=model,
                table=table,
                config=fitted.config.model_dump(mode="json"),
                seed=seed,
                is_refit=refit,
                gives_probabilities=kind.gives_probabilities,
                fingerprint=fingerprint(lineage),
                cutoffs=cutoffs,
                cases={split: len(span) for split, span in splits.items()},
                metrics=metrics,
                history=history,
                device=fitted.device,
                seconds=time.perf_counter() - started,
                folder=home.runs / run_id,
                home=home,
            )
            for member in members:
                shutil.copytree(member.folder, draft / "members" / member.id)
            run.save(draft, lineage, encoders, fitted)
    return run


def _require_cases(snapshot: Snapshot, table: str, has_lists: bool) -> None:
    if not has_lists:
        raise SessrecError(
            "The log has no shown lists, so there is nothing to re-rank. Name them with: --column shown=NAME"
        )
    if not {"train", "validation"} <= snapshot.splits.keys():
        counts = ", ".join(
            f"{len(snapshot.splits.get(split, ()))} {split}" for split in ("train", "validation", "test")
        )
        raise SessrecError(
            f"{table} has too few clicks to split: {counts}. "
            "Use a longer log, or change the split settings in dbt_project.yml and run dbt run."
        )


def _measure(models: Mapping[str, Reranker[Any]], cases: SnapshotCases, target: Path) -> dict[str, float]:
    """The metrics of the first model."""
    write_rankings(models, cases, target)
    name, model = next(iter(models.items()))
    with connect(memory_limit="2GB") as db:
        own = f"(from {parquet(target)} where model = {literal(name)})"
        return summarise(case_outcomes(db, own), model.gives_probabilities)
