"""A study as it goes: on the terminal, and for TensorBoard's HParams page."""

import logging
import sys
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter
from tqdm import tqdm

from sessrec.tuning.search import Search
from sessrec.tuning.study import Trial

log = logging.getLogger("sessrec")


def show_progress(search: Search, trial: Trial) -> None:
    """A terminal keeps only the lines of a new best and of a failure."""
    best = max(each.score or 0 for each in search.finished)
    result = f"{trial.score:.4f}" if trial.score is not None else " ".join([trial.state, trial.error or ""]).strip()
    line = (
        f"Best {best:.4f}, about {tqdm.format_interval(search.seconds_left())} left. "
        f"Trial {trial.number} ({trial.phase}): {result}"
    )
    if not sys.stderr.isatty():
        log.info("%s", line)
    elif log.isEnabledFor(logging.INFO):
        print(f"\x1b[2K{line}", end="\n" if trial.score == best or trial.error else "\r", file=sys.stderr, flush=True)


def write_hparams(folder: Path, trial: Trial) -> None:
    if trial.score is None:
        return
    summaries = [
        hparams_pb(trial.settings | {"phase": trial.phase}, trial_id=str(trial.number)),
        Summary(value=[Summary.Value(tag="validation_mrr", simple_value=trial.score)]),
    ]
    (folder / f"{trial.number:05}").mkdir(parents=True, exist_ok=True)
    with (folder / f"{trial.number:05}" / "events.out.tfevents.sessrec").open("wb") as file:
        for summary in summaries:
            event = Event(wall_time=time.time(), summary=Summary.FromString(summary.SerializeToString()))
            RecordWriter(file).write(event.SerializeToString())
