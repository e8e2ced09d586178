"""One HTML file on a run, which opens with no network."""

from collections.abc import Sequence
from pathlib import Path

from sessrec.database import scratch_folder
from sessrec.errors import SessrecError
from sessrec.evaluation import as_trained, current_predictions
from sessrec.reporting import answer, breakdown, data, examples, insight, study
from sessrec.reporting.page import Section, render
from sessrec.run import Run, find_run
from sessrec.tasks import task_named
from sessrec.workspace import Location, Workspace

SAMPLE_CASES = 1000  # on which the model is run again, for its attention and the features' importance


def report(runs: Sequence[str | Run] = (), *, output: str | Path = "report.html", workspace: Location = None) -> Path:
    """On the first of `runs`, or the latest run. The others stand beside it in the scores and learning curves."""
    target, home = Path(output), Workspace.find(workspace)
    if target.suffix.lower() not in (".html", ".htm") or not target.absolute().parent.is_dir():
        raise SessrecError(f"{target} must end in .html, and be in a folder that exists.")
    names: Sequence[str | Run | None] = [runs] if isinstance(runs, str | Run) else runs
    chosen = list({run.id: run for run in [find_run(home, name) for name in names or [None]]}.values())
    run, task = chosen[0], task_named(chosen[0].task)
    if others := [other.id for other in chosen if other.task != run.task]:
        raise SessrecError(f"Runs {run.id} and {others[0]} are for different tasks. Report on one task at a time.")
    with scratch_folder() as scratch:
        files = {}
        for each in chosen:
            (scratch / each.id).mkdir()
            files[each.id] = current_predictions(home, each, scratch / each.id)
        outcomes = {each.id: task.outcomes(files[each.id], each, None, scratch) for each in chosen}
        cases = outcomes[run.id][run.model].cases
        with as_trained(home, run) as db:
            db.register("_outcomes", cases.reset_index())
            slices, shown = breakdown.slices(db, run), examples.blocks(db, run, files[run.id])
            explain = insight.prepare(db, run, SAMPLE_CASES, scratch)
            profile = data.blocks(db, run)
        sections = [
            Section("Scores", answer.scores(chosen, outcomes)),
            Section("Learning", answer.curves(chosen)),
            Section("Where it is right", [*breakdown.ranks(cases), *slices]),
            Section("What it looks at", explain()),
            Section("Example sessions", shown),
            Section("Tuning", study.blocks(run)),
            Section("The log", profile),
        ]
    draft = target.with_name(f".{target.name}.draft")
    draft.write_text(render(run, answer.verdict(run, outcomes[run.id]), sections), encoding="utf-8")
    draft.replace(target)
    return target
