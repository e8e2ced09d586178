"""RecBole's benchmark-file route for sessions, with the model's own defaults. Usage: DATA MODEL [--KEY=VALUE...]"""

import sys
from itertools import takewhile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from entry import BUDGET_SECONDS, CHOICES, STEPS, clock, hand_in, prefixes
from recbole.config import Config
from recbole.data import create_dataset
from recbole.data.utils import get_dataloader
from recbole.utils import get_model, get_trainer, init_seed

cases = {split: prefixes(split) for split in ("train", "test")}
Path("log").mkdir()
for split, rows in cases.items():
    lists = rows["items"].map(lambda items: " ".join(map(str, items)))
    atomic = {"session_id:token": rows.index, "item_id_list:token_seq": lists, "item_id:token": rows["target"]}
    pd.DataFrame(atomic).to_csv(f"log/log.{split}.inter", sep="\t", index=False)

del sys.argv[1:3]  # RecBole reads the rest
settings = {
    "data_path": ".",
    "USER_ID_FIELD": "session_id",
    "load_col": None,
    "train_neg_sample_args": None,
    "benchmark_filename": ["train", "test"],
    "alias_of_item_id": ["item_id_list"],
    "MAX_ITEM_LIST_LENGTH": STEPS,
    "use_gpu": False,
}
config = Config(model=CHOICES[0], dataset="log", config_dict=settings)
init_seed(config["seed"], config["reproducibility"])
train, test = create_dataset(config).build()
batches = get_dataloader(config, "train")(config, train, None, shuffle=True)
model = get_model(config["model"])(config, train)
trainer = get_trainer(config["MODEL_TYPE"], config["model"])(config, model)


class WithinBudget:
    """The loader, ending when the time is up. Here an epoch can take longer than the whole budget."""

    shuffle, served = False, 0

    def __iter__(self) -> object:
        for batch in takewhile(lambda _: clock() < BUDGET_SECONDS, batches):
            self.served += 1
            yield batch


def recommend() -> pd.DataFrame:
    model.eval()
    with torch.no_grad():
        best = [
            model.full_sort_predict(test[first : first + 1024])[:, 1:].topk(20).indices + 1
            for first in range(0, len(test), 1024)
        ]
    asked = cases["test"].iloc[test.id2token("session_id", test["session_id"].numpy()).astype(int)]
    items = test.id2token("item_id", torch.cat(best).numpy()).ravel()
    keys = {name: asked[name].to_numpy().repeat(20) for name in ("session_id", "step")}
    return pd.DataFrame(keys | {"rank": np.tile(np.arange(1, 21), len(asked)), "item_id": items})


loader, training_seconds = WithinBudget(), 0.0
for epoch in range(config["epochs"]):
    if (started := clock()) >= BUDGET_SECONDS:
        break
    trainer._train_epoch(loader, epoch)
    training_seconds += clock() - started
    epochs = loader.served / len(batches)
    hand_in(recommend, epochs=epochs, epoch_seconds=training_seconds / epochs)
