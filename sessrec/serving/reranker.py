"""Answers `Rerank` requests."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from models_py import Batch
from models_py.core.data import PARTS, Part
from sessrec.database import Connection
from sessrec.reranking.batching import batches_of
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.features import TABLES
from sessrec.reranking.members import member_scores, table_features
from sessrec.reranking.scoring import checked
from sessrec.reranking.snapshot import ITEM_KEY, OWN_COLUMNS, columns
from sessrec.run import Run
from sessrec.serving.answering import FAULTS, Answer, Answerer, FaultyRequestsError
from sessrec.serving.compiling import ASKED, Statement, fold
from sessrec.serving.requests import Asked, RequestError, Rerank
from sessrec.tasks import every_case


class ListAnswerer(Answerer):
    request_type, path = Rerank, "rerank"

    @staticmethod
    def compile(db: Connection, run: Run, raw: dict[str, str]) -> dict[str, Statement]:
        features = table_features([run])
        extra = {
            "_every_case": every_case(db, run, {feature.name for feature in features if feature.part == "cases"}),
            "_asked": f"""
                select subsession_key as _key, rtrim(_file, '{ASKED}')::bigint as _case
                from int_cases inner join raw_events on int_cases.row_id = raw_events.rowid
                where ends_with(_file, '{ASKED}')
            """,
        }
        outputs = {"faults": FAULTS}
        for part, table in (TABLES | {"cases": "_every_case"}).items():
            own = f"{ITEM_KEY}, {OWN_COLUMNS[part]}" if part in OWN_COLUMNS else "0 as _place"
            outputs[part] = f"""
                select {columns(features, part)} _case, {own}
                from {table} as source inner join _asked on source.subsession_key = _asked._key
            """
        return {"features": fold(db, run, outputs, {"raw_events": raw}, extra)}

    @staticmethod
    def reads(run: Run) -> list[str]:
        return [feature.name for feature in table_features([run])]

    def load(self) -> None:
        scorers = [*self.run.members, self.run]
        self.encoders = [run.encoders(Encoders) for run in scorers]
        self.models = [run.load_model(each.model_schema) for run, each in zip(scorers, self.encoders, strict=True)]

    def answer(self, batch: Sequence[Asked]) -> list[Answer]:
        found = self.read(batch)
        tables = {part: found[part].sort_by([("_case", "ascending"), ("_place", "ascending")]) for part in PARTS}
        slots = np.bincount(tables["candidates"]["_case"].to_numpy(), minlength=len(batch))
        if wrong := [number for number, asked in enumerate(batch) if slots[number] != len(asked.request.items)]:
            fault = RequestError("items", "The SQL kept another number of slots. Is an id one that means 'missing'?")
            raise FaultyRequestsError(dict.fromkeys(wrong, fault))
        for member, encoders, model in zip(self.run.members, self.encoders, self.models, strict=False):
            scores = member_scores(model, _as_batch(tables, encoders, len(batch)))
            tables["candidates"] = tables["candidates"].append_column(member.id, pa.array(scores))
        cases = _as_batch(tables, self.encoders[-1], len(batch))
        scores = checked(self.run.model, np.asarray(self.models[-1].score(cases), np.float32), cases.candidates.mask)
        answers, first = [], 0
        for asked in batch:
            items = asked.request.items
            own, first = scores[first : first + len(items)], first + len(items)
            order = np.argsort(-own, kind="stable")  # ties keep the order shown, as they do in `predict`
            answers.append(Answer([str(items[slot]) for slot in order.tolist()], own[order].tolist()))
        return answers


def _as_batch(tables: Mapping[Part, pa.Table], encoders: Encoders, cases: int) -> Batch:
    [(batch, _)] = batches_of({part: table.column for part, table in tables.items()}, encoders, range(cases), cases)
    return batch
