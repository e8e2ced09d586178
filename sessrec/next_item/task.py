"""Next-item recommendation, as a `sessrec.tasks.Task`."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models_py import Examples, Recommender
from models_py.core.recommender import Wanted
from sessrec.continuing import inheriting, require_new_cases, require_same_features
from sessrec.database import Connection, connect, identifier, literal, parquet
from sessrec.errors import SessrecError
from sessrec.features import Column, feature_columns, require_known
from sessrec.lineage import NEXT_MARTS, Lineage, name_table
from sessrec.logs import sources
from sessrec.logs.names import ITEM_ROLES, matches
from sessrec.next_item.metrics import measure
from sessrec.next_item.reading import Sessions, Vocabulary, choose_cases, learnable_items, read_sessions
from sessrec.registry import find_model
from sessrec.run import Run
from sessrec.tasks import Fitted, Job, Opened, Outcome, Request, Trainer, every_case, require_cases

log = logging.getLogger("sessrec")
NAME, KEY, MARTS, CUTOFFS = "next_item", "next_item_key", NEXT_MARTS, "next_item_cutoffs"
DEFAULT_MODEL, MODEL_TYPE, BASELINES = "two-stage", Recommender, ("pop", "s-pop")
LEARNS_UNTIL, LABEL_TIMES = "validation_until", "select next_item_key, origin, target_at as _time from int_prefixes"
TOP = 20
CHOOSING_CASES = 12_000  # about as many validation cases are for choosing, or a third of them if that is fewer


def prepare(db: Connection, job: Job, refit: bool, draft: Path) -> Callable[[], Fitted]:
    vocabulary, sessions, counts = _copy_cases(db, job, "split", "_origin = 'log'" if refit else "_split != 'test'")
    log.info("Training %s. Cases: %s.", job.name, ", ".join(f"{count:,} {split}" for split, count in counts.items()))
    return lambda: _fit(job, vocabulary, sessions, counts, refit, draft)


def prepare_trials(db: Connection, job: Job) -> Trainer:
    vocabulary, sessions, _ = _copy_cases(db, job, "if(split = 'test', 'unused', split)", "true")
    train, choosing, spare = _roles(sessions.cases, _skips_echoes(job.lineage))

    def validate(model: Recommender[Any], share: float) -> float:
        model.fit(*map(sessions.examples, (train.tail(round(share * len(train))), choosing, spare)))
        return _measure(job, {job.name: model}, sessions, choosing, job.scratch / "validation.parquet")["mrr@20"]

    return Trainer(len(train), vocabulary.catalogue, validate)


def feature_groups(db: Connection, job: Job) -> list[str]:
    columns = [column for part in _features(db, job) for column in part]
    return sorted({column.group for column in columns}) if hasattr(job.config, "without") else []


def rescore(opened: Opened, run: Run, scratch: Path) -> Path:
    vocabulary = run.encoders(Vocabulary)
    with opened as db:
        choose_cases(db, run.table, "split", vocabulary.case_features)
        sessions = read_sessions(db, run.lineage, vocabulary, _store_file(run.kind, scratch))
    is_test = sessions.cases["_split"] == "test"
    known = sessions.examples(sessions.cases[~is_test & (sessions.cases["_target"] < vocabulary.catalogue.size)])
    models = _with_baselines(run.model, run.load_model(vocabulary.catalogue), known)
    return _write(models, sessions, sessions.cases[is_test], Wanted(TOP), scratch / "rankings.parquet")


def outcomes(predictions: Path, run: Run, baseline: sources.Log | None, scratch: Path) -> dict[str, Outcome]:
    if baseline is not None:
        raise SessrecError("--baseline takes re-ranked lists, and this run predicts next items. Leave it out.")
    return measure(predictions, len(run.encoders(Vocabulary).items), _skips_echoes(run.lineage))


def rank(opened: Opened, run: Run, request: Request, scratch: Path) -> str:
    if request.explain or request.format != "long":
        raise SessrecError(
            "--explain and --format are for re-rankers, and this run predicts next items. Leave them out."
        )
    vocabulary = run.encoders(Vocabulary)
    with opened as db:
        table = name_table(db, every_case(db, run, set(vocabulary.case_features)), "_every_case")
        choose_cases(db, table, "if(target_item_id is null, 'test', 'unused')", vocabulary.case_features)
        sessions = read_sessions(db, run.lineage, vocabulary, _store_file(run.kind, scratch))
    if not len(sessions.cases):
        raise SessrecError("There is nothing to predict: no session has an event on an item.")
    eligible = None if request.eligible is None else _eligible(request.eligible, sessions, scratch)
    wanted = Wanted(request.top or TOP, eligible, request.exclude_seen)
    file = _write(
        {run.model: run.load_model(vocabulary.catalogue)},
        sessions,
        sessions.cases,
        wanted,
        scratch / "rankings.parquet",
    )
    return (
        f"select session_id, step, rank, item_id, score from {parquet(file)} "
        "where item_id is not null order by row_id, next_item_key, rank"
    )


def _copy_cases(db: Connection, job: Job, split: str, learnable: str) -> tuple[Vocabulary, Sessions, dict[str, int]]:
    of_candidates, case_features = (tuple(column.name for column in part) for part in _features(db, job))
    features = (*of_candidates, *case_features)
    choose_cases(db, job.table, split, case_features)
    counts = dict(db.sql("select _split, count(*) from _chosen group by 1 order by _split = 'test', 1").fetchall())
    require_cases(job.table, counts, "session prefixes")
    items = learnable_items(db, learnable)
    if job.start:
        earlier = job.start.encoders(Vocabulary)
        require_same_features(
            job.start, earlier.features, features if cast(Any, job.kind).reads_store else earlier.features
        )
        items = sorted({*items, *earlier.items})
    vocabulary = Vocabulary(items=items, features=features, case_features=case_features)
    return vocabulary, read_sessions(db, job.lineage, vocabulary, _store_file(job.kind, job.scratch)), counts


def _roles(cases: pd.DataFrame, skips_echoes: bool) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The three sets of cases that `Recommender.fit` takes."""
    train, validation = (cases[cases["_split"] == split] for split in ("train", "validation"))
    counted = validation[~validation["_is_echo"]] if skips_echoes and not validation["_is_echo"].all() else validation
    keys = counted["_session_key"]
    is_choosing = keys <= np.sort(keys)[min(CHOOSING_CASES, len(keys) // 3)]
    return train, counted[is_choosing], counted[~is_choosing]


def _measure(
    job: Job, models: Mapping[str, Recommender[Any]], sessions: Sessions, cases: pd.DataFrame, file: Path
) -> dict[str, float]:
    _write(models, sessions, cases, Wanted(TOP), file)
    return measure(file, models[job.name].schema.size - 1, _skips_echoes(job.lineage))[job.name].metrics


def _fit(
    job: Job, vocabulary: Vocabulary, sessions: Sessions, counts: dict[str, int], refit: bool, draft: Path
) -> Fitted:
    cases, model = sessions.cases, cast(Recommender[Any], job.kind(job.config, vocabulary.catalogue, job.seed))
    is_learnt = pd.Series(False, cases.index)
    if job.start:
        is_learnt = ~cases["_is_held_out"] & (cases["_target_at"] <= job.start.learnt_until)
    known, unseen = cases[is_learnt], cases[~is_learnt]
    train, validation, test = (unseen[unseen["_split"] == split] for split in ("train", "validation", "test"))
    latest = test[~test["_is_held_out"] & refit]

    def take_in(new: pd.DataFrame) -> None:
        nonlocal known
        known = pd.concat([known, new])
        if len(new):
            model.update(sessions.examples(known), len(new))

    if job.start:
        require_new_cases(job.start, len(train) + len(validation) + len(latest))
        earlier = job.start.encoders(Vocabulary)
        codes = np.append(0, pd.Index(vocabulary.items).get_indexer(pd.Index(earlier.items)) + 1)
        with inheriting(job.start):
            model.inherit(job.start.load_model(earlier.catalogue), codes, sessions.examples(known))
        log.info("Continuing run %s on the cases that came after it.", job.start.id)
        take_in(train)
        choosing = validation
        if len(validation):
            _, choosing, spare = _roles(unseen, _skips_echoes(job.lineage))
            model.choose_again(*map(sessions.examples, (choosing, spare)))
    else:
        _, choosing, spare = _roles(cases, _skips_echoes(job.lineage))
        model.fit(*map(sessions.examples, (train, choosing, spare)))
        known = train
    if job.start and not len(choosing):  # all that is new is in the test period
        metrics, counts = (
            {"validation": job.start.metrics["validation"]},
            counts | {"validation": job.start.cases["validation"]},
        )
    else:
        metrics = {
            "validation": _measure(job, {job.name: model}, sessions, choosing, job.scratch / "validation.parquet")
        }
        counts = counts | {"validation": len(choosing)}
    log.info("Taking in the validation period, as the latest sessions say the most.")
    take_in(validation)
    if len(test):
        log.info("Scoring the test cases.")
        models = _with_baselines(job.name, model, sessions.examples(known))
        metrics["test"] = _measure(job, models, sessions, test, draft / "predictions.parquet")
    take_in(latest)
    return Fitted(model, vocabulary, counts | {"test": len(test)}, metrics, model.history)


def _write(
    models: Mapping[str, Recommender[Any]], sessions: Sessions, cases: pd.DataFrame, wanted: Wanted, file: Path
) -> Path:
    """One row per model, case and rank."""
    prefixes, tables = sessions.examples(cases).prefixes, []
    for name, model in models.items():
        items, scores = model.recommend(prefixes, wanted)
        if np.isnan(scores).any():
            raise SessrecError(f"{name} gave scores that are not numbers. If it diverged, lower its learning rate.")
        columns = {
            "_end": np.repeat(cases["_end"].to_numpy(), wanted.top),
            "rank": np.tile(np.arange(1, wanted.top + 1), len(cases)),
            "model": pa.repeat(name, items.size),
            "item_id": sessions.item_ids.take(items.ravel()),
            "score": scores.ravel(),
        }
        tables.append(pa.table(columns))
    with connect() as db:
        db.register("ranked", pa.concat_tables(tables))
        db.register("about", sessions.about)
        db.execute(f"""
            copy (
                select ranked.* exclude (_end), next_item_key, _session_key as session_key, _row_id as row_id,
                    _session_id as session_id, _step as step, _target_id as target_item_id, _action as target_action,
                    _is_repeat as is_repeat, _target_id = _item_id as is_echo
                from ranked inner join about using (_end)
            ) to {literal(file)}
        """)
    return file


def _with_baselines(name: str, model: Recommender[Any], known: Examples) -> dict[str, Recommender[Any]]:
    models = {name: model}
    for rule in (rule for rule in BASELINES if rule != name):
        kind: Any = find_model(rule, None)
        models[rule] = kind(kind.config_type(), model.schema, model.seed)
        models[rule].update(known, len(known))
    return models


def _skips_echoes(lineage: Lineage) -> bool:
    """Where viewing an item and adding it to the cart are two events, naming the current item is no achievement."""
    return sum(kind in ("item", "click") for kind in lineage["raw_events"].settings["actions"].values()) > 1


def _features(db: Connection, job: Job) -> list[list[Column]]:
    """Of the candidates and of the cases, less those in the model's `without`, if it has that setting."""
    sources = [("next_item_candidates", "next_item_candidates"), (job.table, "next_items")]
    parts, without = [_numbers(db, job.lineage, *source) for source in sources], {*getattr(job.config, "without", ())}
    require_known([column for part in parts for column in part], without)
    return [[column for column in part if not {column.name, column.group} & without] for part in parts]


def _numbers(db: Connection, lineage: Lineage, table: str, mart: str) -> list[Column]:
    columns = feature_columns(db, lineage, table, mart)
    for column in (column for column in columns if column.kind != "number"):
        log.warning(
            "%s.%s is text, and next-item models read only numbers. Compare it with a value in SQL.", table, column.name
        )
    return [column for column in columns if column.kind == "number"]


def _store_file(kind: Any, scratch: Path) -> Path | None:
    return scratch / "store.duckdb" if kind.reads_store else None


def _eligible(items: sources.Log, sessions: Sessions, scratch: Path) -> Any:
    """A mask by code. A file of one column may do without a header, so its first line counts as an id too."""
    with connect() as db:
        sources.load(db, sources.describe(db, [items], scratch / "eligible", "utf-8"), "eligible")
        columns = sources.own_columns(db, "eligible")
        [column, *_] = matches(columns, ITEM_ROLES["item"]) or columns
        ids = db.sql(
            f"select trim({identifier(column)}) from eligible union select {literal(column)}"
        ).to_arrow_table()[0]
    mask = pc.is_in(sessions.item_ids, ids.drop_null().combine_chunks()).to_numpy(zero_copy_only=False)
    if not mask.any():
        raise SessrecError(
            f"The run knows none of the eligible items. Put their ids in a column named item_id, not in {column}."
        )
    return mask
