import pandas as pd
from rectools.dataset import Dataset
from rectools.models import SASRecModel

log = pd.read_csv("clicks.csv").rename(columns={"session_id": "user_id"})
dataset = Dataset.construct(log.assign(weight=1, datetime=pd.to_datetime(log["time"], unit="s")))
model = SASRecModel(session_max_len=20, epochs=1).fit(dataset)
model.recommend(log["user_id"].unique(), dataset, k=20, filter_viewed=False, on_unsupported_targets="ignore").to_csv(
    "next.csv"
)
