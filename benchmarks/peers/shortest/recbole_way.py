from pathlib import Path

import pandas as pd
import torch
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.data.interaction import Interaction
from recbole.utils import get_model, get_trainer

log = pd.read_csv("clicks.csv", dtype={"item_id": str})[["session_id", "item_id", "time"]]
Path("log").mkdir()
log.set_axis(["user_id:token", "item_id:token", "timestamp:float"], axis=1).to_csv(
    "log/log.inter", sep="\t", index=False
)
settings = {"data_path": ".", "load_col": None, "train_neg_sample_args": None, "MAX_ITEM_LIST_LENGTH": 20, "epochs": 1}
config = Config("NARM", "log", config_dict=settings)
dataset = create_dataset(config)
train, validation, _ = data_preparation(config, dataset)
model = get_model("NARM")(config, train.dataset)
get_trainer(config["MODEL_TYPE"], "NARM")(config, model).fit(train, validation, saved=False)
sessions = log.sort_values("time").groupby("session_id")["item_id"].agg(list)
codes = [torch.tensor(dataset.token2id("item_id", items[-20:])) for items in sessions]
padded = torch.nn.utils.rnn.pad_sequence(codes, batch_first=True)
scores = model.eval().full_sort_predict(Interaction({"item_id_list": padded, "item_length": (padded > 0).sum(1)}))
pd.DataFrame(dataset.id2token("item_id", scores[:, 1:].topk(20).indices.numpy() + 1), sessions.index).to_csv("next.csv")
