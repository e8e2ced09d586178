"""The folder that holds a user's SQL, database and runs."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from sessrec.database import Connection, connect
from sessrec.dbt_runs import take_spark_build
from sessrec.errors import SessrecError

Location: TypeAlias = "str | Path | Workspace | None"

_PACKAGE = Path(__file__).parent
# A wheel carries the dbt project inside the package. In a checkout it is the checkout's own.
TEMPLATE = _PACKAGE / "template" if (_PACKAGE / "template").is_dir() else _PACKAGE.parent


@dataclass(frozen=True)
class Workspace:
    root: Path
    runs_folder: str = "runs"

    @classmethod
    def find(cls, start: Location = None) -> "Workspace":
        """The workspace at `start` or above it. The default is the current folder."""
        if isinstance(start, Workspace):
            return start
        folder = Path(start or ".").resolve()
        for root in (folder, *folder.parents) if folder.is_dir() else ():
            if (root / "dbt_project.yml").is_file() and (root / "dbt_project").is_dir():
                return cls(root)
        raise SessrecError(f"{folder} is not in a workspace. Go to one, or make one with: sessrec init DIR LOG")

    @property
    def database(self) -> Path:
        return self.root / "sessrec.duckdb"

    @property
    def runs(self) -> Path:
        return self.root / self.runs_folder

    @property
    def studies(self) -> Path:
        return self.root / "studies"

    def connect(self, *, write: bool = False) -> AbstractContextManager[Connection]:
        take_spark_build(self.database)
        if not self.database.exists():
            raise SessrecError(f"{self.root} has no tables yet. Build them with: dbt run")
        return connect(self.database, write=write)
