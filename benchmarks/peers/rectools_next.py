"""RecTools' SASRec with a width and a loss that suit one core. Usage: DATA"""

from typing import Any

import pandas as pd
from entry import BUDGET_SECONDS, DATA, STEPS, clock, hand_in, prefixes
from pytorch_lightning import Callback, Trainer
from rectools.dataset import Dataset
from rectools.models import SASRecModel


def dataset(events: pd.DataFrame, user: str) -> Any:
    times = pd.to_datetime(range(len(events)), unit="s")
    return Dataset.construct(
        pd.DataFrame({"user_id": events[user], "item_id": events["item_id"], "weight": 1, "datetime": times})
    )


class WithinBudget(Callback):  # type: ignore[misc]
    epochs = 0.0

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        WithinBudget.epochs += 1 / trainer.num_training_batches
        trainer.should_stop = clock() > BUDGET_SECONDS


def trainer() -> Any:
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return Trainer(accelerator="cpu", min_epochs=0, callbacks=[WithinBudget()], **quiet)


def recommend() -> pd.DataFrame:
    """RecTools recommends to users, so each case is one."""
    cases = prefixes("test")
    events = cases["items"].explode().astype(int).rename("item_id").rename_axis("case").reset_index()
    asked = dataset(events, "case")
    found = model.recommend(cases.index, asked, k=20, filter_viewed=False, on_unsupported_targets="ignore")
    named: pd.DataFrame = found.join(cases[["session_id", "step"]], on="user_id")
    return named[["session_id", "step", "rank", "item_id"]]


train = dataset(pd.read_parquet(f"{DATA}/train.parquet").sort_values(["session_id", "step"]), "session_id")
model = SASRecModel(
    session_max_len=STEPS, n_factors=64, loss="sampled_softmax", n_negatives=128, get_trainer_func=trainer
)
while clock() < BUDGET_SECONDS:
    model.fit_partial(train, min_epochs=0, max_epochs=1)
    hand_in(recommend, epochs=WithinBudget.epochs)
