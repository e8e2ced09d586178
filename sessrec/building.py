"""`dbt run`, all or nothing."""

import pandas as pd

from sessrec.database import frame
from sessrec.dbt_runs import run_on_copy
from sessrec.workspace import Location, Workspace


def build(workspace: Location = None) -> pd.DataFrame:
    """Bring every table up to date and return the log's profile. After a failure the earlier tables are untouched."""
    home = Workspace.find(workspace)
    run_on_copy(home.database)
    return profile(home)


def profile(home: Workspace) -> pd.DataFrame:
    with home.connect() as db:
        return frame(db, "select measure, value from log_profile order by place, measure")
