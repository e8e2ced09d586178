"""Re-ranking, as a `sessrec.tasks.Task`."""

import logging
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from models_py import Config, Feature, Reranker
from sessrec.continuing import inheriting, require_new_cases, require_same_features
from sessrec.database import Connection, connect, literal, one_row, parquet
from sessrec.errors import SessrecError
from sessrec.lineage import LIST_MARTS, name_table
from sessrec.logs.sources import Log
from sessrec.registry import find_model
from sessrec.reranking.batching import SnapshotCases
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.features import choose_features, find_features
from sessrec.reranking.members import add_scores, find_members, score_features, table_features
from sessrec.reranking.metrics import case_outcomes, summarise
from sessrec.reranking.outside import add_outside_rankings
from sessrec.reranking.scoring import write_rankings
from sessrec.reranking.snapshot import Snapshot
from sessrec.run import Run
from sessrec.tasks import Fitted, Job, Opened, Outcome, Request, Trainer, every_case, require_cases

log = logging.getLogger("sessrec")
NAME, KEY, MARTS, CUTOFFS = "reranking", "subsession_key", LIST_MARTS, "split_cutoffs"
DEFAULT_MODEL, MODEL_TYPE, BASELINES = "gbdt", Reranker, ("pos", "last")
LEARNS_UNTIL, LABEL_TIMES = "train_until", "select subsession_key, origin, clicked_at as _time from int_cases"
FORMATS = {
    "long": """
        select session_id, step, rank, item_id, columns('^(score|reasons)$') from rankings
        order by row_id, subsession_key, rank
    """,
    "rsc19": """
        select user_id, session_id, any_value(timestamp) as timestamp, step,
            string_agg(item_id, ' ' order by rank) as item_recommendations
        from rankings
        inner join times using (row_id)
        group by row_id, subsession_key, user_id, session_id, step
        order by row_id, subsession_key
    """,
}


def prepare(db: Connection, job: Job, refit: bool, draft: Path) -> Callable[[], Fitted]:
    if job.start and job.start.members:
        raise SessrecError(f"{job.name} cannot be continued. Continue its runs, and combine those.")
    members = find_members(job.home, job.config.runs, job.lineage) if hasattr(job.config, "runs") else []
    if members and refit:
        raise SessrecError(f"{job.name} cannot be refitted: its weights need cases that its runs have not seen.")
    snapshot, features = _copy_cases(db, job, "split", members)
    for member in members:
        shutil.copytree(member.folder, draft / "members" / member.id)
    has_test_file = one_row(db, "select exists (from int_cases where origin = 'test')")[0]
    last_split = "validation" if has_test_file or "test" not in snapshot.splits else "test"
    whole = range(snapshot.splits[last_split].stop) if refit else None
    return lambda: _fit(job, snapshot, features, members, whole, draft)


def prepare_trials(db: Connection, job: Job) -> Trainer:
    snapshot, features = _copy_cases(db, job, "if(split = 'test', 'unused', split)", [])
    train = snapshot.splits["train"]
    encoders = Encoders.fit(snapshot, features, train, cast(Config, job.config).min_max)
    validation = SnapshotCases(snapshot, encoders, snapshot.splits["validation"])

    def validate(model: Reranker[Any], share: float) -> float:
        model.fit(SnapshotCases(snapshot, encoders, train[: round(share * len(train))]), validation)
        return _measure({job.name: model}, validation, job.scratch / "validation.parquet")["mrr"]

    return Trainer(len(train), encoders.model_schema, validate)


def feature_groups(db: Connection, job: Job) -> list[str]:
    return sorted({feature.group for feature in _features(db, job)})


def rescore(opened: Opened, run: Run, scratch: Path) -> Path:
    snapshot = Snapshot(scratch, run.sees_future)
    with opened as db:
        snapshot.write(db, run.lineage, run.table, table_features([run]), "if(split = 'test', 'test', 'unused')")
    model, cases = load_with_cases(run, snapshot)
    write_rankings(_with_baselines(run.model, model), cases, scratch / "rankings.parquet")
    return scratch / "rankings.parquet"


def outcomes(predictions: Path, run: Run, baseline: Log | None, scratch: Path) -> dict[str, Outcome]:
    with connect() as db:
        db.execute(f"create table rankings as from {parquet(predictions)}")
        if baseline is not None:
            add_outside_rankings(db, run.model, baseline, scratch)
        by_model = case_outcomes(db, "rankings").assign(gain=lambda cases: 1 / cases["rank"]).groupby("model")
    return {
        str(name): Outcome(summarise(cases, run.gives_probabilities and name == run.model), cases.set_index(KEY))
        for name, cases in by_model
    }


def rank(opened: Opened, run: Run, request: Request, scratch: Path) -> str:
    if request.exclude_seen or request.eligible is not None:
        raise SessrecError("A re-ranker ranks the list that it is given. Leave out --exclude-seen and --eligible.")
    if request.format not in FORMATS or (request.explain and request.format != "long"):
        raise SessrecError("The format must be long or rsc19, and long for --explain.")
    snapshot, features = Snapshot(scratch), table_features([run])
    rankings, times = scratch / "rankings.parquet", scratch / "times.parquet"
    with opened as db:
        cases = every_case(db, run, {feature.name for feature in features if feature.part == "cases"})
        table = name_table(db, cases, "_every_case")
        snapshot.write(db, run.lineage, table, features, "if(clicked_item_id is null, 'test', 'unused')")
        db.execute(
            "copy (select row_id, time_text as timestamp "
            f"from stg_rows semi join int_cases using (row_id)) to {literal(times)}"
        )
    if not snapshot.splits:
        raise SessrecError(
            "There is nothing to predict: every list has its click. Leave the item empty on the clicks to predict."
        )
    model, asked = load_with_cases(run, snapshot)
    write_rankings({run.model: model}, asked, rankings, request.explain)
    kept = f"rank <= {int(request.top)}" if request.top else "true"
    return (
        f"with rankings as (from {parquet(rankings)} where {kept}), times as {parquet(times)} {FORMATS[request.format]}"
    )


def _features(db: Connection, job: Job) -> list[Feature]:
    parts = cast(type[Reranker[Any]], job.kind).parts
    return choose_features(find_features(db, job.lineage, job.table), cast(Config, job.config), parts)


def _copy_cases(db: Connection, job: Job, split: str, members: Sequence[Run]) -> tuple[Snapshot, list[Feature]]:
    if job.lineage["raw_events"].settings["layout"] == "no_lists":
        raise SessrecError(
            "The log has no shown lists, so there is nothing to re-rank. Name them with: --column shown=NAME"
        )
    config, kind = cast(Config, job.config), cast(type[Reranker[Any]], job.kind)
    features = _features(db, job)
    if config.last_clicks_only:
        last_clicks = "select arg_max(subsession_key, event_order) from int_cases where is_usable group by session_key"
        split = f"if(split = 'train' and subsession_key not in ({last_clicks}), 'unused', {split})"
    if job.start:
        learnt, built = job.start.encoders(Encoders).features, {(each.part, each.name) for each in features}
        require_same_features(
            job.start, [each.name for each in learnt], [each.name for each in learnt if (each.part, each.name) in built]
        )
        from_test_file = "subsession_key in (select subsession_key from int_cases where origin = 'test')"
        split = f"if(clicked_at > {literal(str(job.start.learnt_until))} or {from_test_file}, {split}, 'unused')"
    snapshot = Snapshot(job.scratch, kind.sees_future)
    snapshot.write(db, job.lineage, job.table, table_features(members) or features, split, config.most_slots)
    if job.start:
        require_new_cases(job.start, len(snapshot.splits.get("train", ())))
    require_cases(job.table, {split: len(span) for split, span in snapshot.splits.items()}, "clicks")
    return snapshot, features


def _fit(
    job: Job, snapshot: Snapshot, features: Sequence[Feature], members: Sequence[Run], whole: range | None, draft: Path
) -> Fitted:
    """With `whole`, the model is then fitted again to those cases."""
    config, splits = cast(Config, job.config), snapshot.splits
    if members:
        add_scores(snapshot, members)
        features, config = score_features(members), config.model_copy(update={"runs": tuple(run.id for run in members)})
    log.info("Training %s. Cases: %s.", job.name, ", ".join(f"{len(span):,} {split}" for split, span in splits.items()))

    def ready_for(cases: range, config: Config) -> tuple[Reranker[Any], Encoders]:
        earlier = job.start and job.start.encoders(Encoders)
        encoders = (
            earlier.with_new_items(snapshot, cases)
            if earlier
            else Encoders.fit(snapshot, features, cases, config.min_max)
        )
        model = cast(Reranker[Any], job.kind(config, encoders.model_schema, job.seed))
        if job.start and earlier:
            with inheriting(job.start):
                model.inherit(job.start.load_model(earlier.model_schema))
        return model, encoders

    model, encoders = ready_for(splits["train"], config)
    cases = {split: SnapshotCases(snapshot, encoders, span) for split, span in splits.items()}
    model.fit(cases["train"], cases["validation"])
    history = model.history
    metrics = {"validation": _measure({job.name: model}, cases["validation"], job.scratch / "validation.parquet")}
    if "test" in cases:
        metrics["test"] = _measure(_with_baselines(job.name, model), cases["test"], draft / "predictions.parquet")
    if whole:
        log.info("Training again on all %s cases.", f"{len(whole):,}")
        model, encoders = ready_for(whole, model.refit_config())
        model.fit(SnapshotCases(snapshot, encoders, whole), None)
    return Fitted(model, encoders, {split: len(span) for split, span in splits.items()}, metrics, history)


def load_with_cases(run: Run, snapshot: Snapshot) -> tuple[Reranker[Any], SnapshotCases]:
    add_scores(snapshot, run.members)
    encoders = run.encoders(Encoders)
    return run.load_model(encoders.model_schema), SnapshotCases(snapshot, encoders, snapshot.splits["test"])


def _with_baselines(name: str, model: Reranker[Any]) -> dict[str, Any]:
    rules = {rule: find_model(rule, None) for rule in BASELINES if rule != name}
    return {name: model} | {rule: kind(kind.config_type(), model.schema, model.seed) for rule, kind in rules.items()}


def _measure(models: Mapping[str, Reranker[Any]], cases: SnapshotCases, target: Path) -> dict[str, float]:
    """The metrics of the first model."""
    write_rankings(models, cases, target)
    name, model = next(iter(models.items()))
    with connect(gigabytes=2) as db:
        own = f"(from {parquet(target)} where model = {literal(name)})"
        return summarise(case_outcomes(db, own), model.gives_probabilities)
