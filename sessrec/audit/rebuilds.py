"""Runs the workspace's SQL on altered copies of the raw log. A causal feature comes out the same."""

import logging
from collections.abc import Mapping, Sequence

from sessrec.audit.comparison import differences, keep
from sessrec.audit.finding import Finding
from sessrec.audit.subjects import Subject
from sessrec.database import Connection, identifier, one_row
from sessrec.lineage import Lineage
from sessrec.replay import replay

log = logging.getLogger("sessrec")
MOST_ROWS = 300_000  # a larger log is audited on its beginning, as each cut costs a build
NEAR_CUT = 2000  # how many of the lists just before a cut are compared too
STORED = "sessrec.main"


class Rebuilds:
    def __init__(self, db: Connection, lineage: Lineage, subject: Subject, seed: int) -> None:
        self.db, self.lineage, self.subject, self.seed = db, lineage, subject, seed
        self.settings = lineage["raw_events"].settings
        self.roles = {
            role: identifier(name) for role, name in self.settings["columns"].items() if isinstance(name, str)
        }

    def choose(self, cases: int, cuts: int) -> bool:
        """Draw the cases, and copy what is needed of the stored tables before temporary ones hide them."""
        db = self.db
        if one_row(db, "select count(*) from raw_events")[0] > MOST_ROWS:
            log.info("The log is large, so its first %s rows by time stand for it.", f"{MOST_ROWS:,}")
            first = f"select unnest(arg_min(row_id, (event_time, row_id), {MOST_ROWS})) from stg_rows group by origin"
            db.execute(f"create temp table raw_events as select rowid, * from raw_events where rowid in ({first})")
            replay(db, self.lineage, with_history=True)
        db.execute(f"create temp table _moments as {self.subject.moments}")
        slots = """
            union all
            select slots.row_id, events.session_key, events.event_order, events.event_time, events.row_id
            from stg_rows as slots
            inner join stg_rows as firsts
                on (slots.origin, coalesce(slots.session_id, slots.user_id), slots.list_id)
                = (firsts.origin, coalesce(firsts.session_id, firsts.user_id), firsts.list_id)
            inner join stg_events as events on firsts.row_id = events.row_id
            where slots.is_slot and events.has_list
        """
        db.execute(f"""
            create temp table _rows as
            select row_id, any_value(session_key) as session_key, min(event_order) as event_order,
                min(event_time) as event_time, max(list_row) as list_row
            from (
                select row_id, session_key, event_order, event_time, null::bigint as list_row from stg_events
                {slots if self.settings["layout"] == "slot_rows" else ""}
            )
            group by row_id
        """)
        draw = f"hash(moment, {int(self.seed)})"
        # At most half of the sessions, so that a feature that reads the others is bound to miss some.
        sessions = one_row(db, "select count(distinct session_key) from _moments")[0]
        db.execute(f"""
            create temp table _sampled as from _moments
            qualify row_number() over (partition by session_key order by {draw}) = 1
            order by {draw} limit {min(cases, (sessions + 1) // 2)}
        """)
        db.execute(f"""
            create temp table _cuts as
            select *, row_number() over (order by as_of, moment) as cut from (
                from _moments order by {draw} limit {int(cuts)}
            )
        """)
        db.execute(f"""
            create temp table _near_cuts as
            select cut, moment from _cuts
            union
            select _cuts.cut, _moments.moment from _cuts inner join _moments on _moments.clicked_at < _cuts.as_of
            qualify row_number() over (partition by cut order by _moments.clicked_at desc, _moments.moment)
                <= {NEAR_CUT}
        """)
        keep(db, self.subject, "built", "select moment from _sampled union select moment from _near_cuts")
        return bool(sessions)

    def from_sessions(self) -> list[Finding]:
        """Many cases at once, each step taking away more. History is the stored one, as it is for `predict`."""
        in_sample = "select row_id from _rows semi join _sampled using (session_key)"
        whole = f"select rowid, * from {STORED}.raw_events where rowid in ({in_sample})"
        steps = {
            "alone": ("session scored alone", whole, "It reads other sessions, and not through a history model."),
            "ended": ("session ended at the click", self._up_to_click("_sampled"), "It reads later events."),
            "changed": (
                "click changed",
                self._up_to_click("_sampled", self._other_click()),
                "It reads the click's own item or time.",
            ),
        }
        findings, before = [], "built"
        count = one_row(self.db, "select count(*) from _sampled")[0]
        for copy, (test, rows, meaning) in steps.items():
            self._rebuild(rows, copy, "from _sampled")
            findings += _verdict(
                test, differences(self.db, self.subject.tables, before, copy), meaning, f"{count:,} cases"
            )
            before = copy
        return findings

    def readers_of(self, raw_columns: Sequence[str]) -> list[str]:
        """The features that change when these raw columns are blank."""
        blank = {identifier(name): "null::varchar" for name in raw_columns}
        self._rebuild(self._up_to_click("_sampled", blank), "blank", "from _sampled")
        return list(differences(self.db, self.subject.tables, "ended", "blank"))

    def from_cut_logs(self) -> list[Finding]:
        """History too is built anew, from what other sessions did strictly before the case.

        A twin of the case's session is added at that very instant: only a join that is not strict can see it.
        """
        found: dict[str, str] = {}
        cuts = one_row(self.db, "select count(*) from _cuts")[0]
        for cut in range(1, cuts + 1):
            case = f"(from _cuts where cut = {cut})"
            others = (
                f"select row_id from _rows, {case} as chosen "
                "where event_time < as_of and _rows.session_key != chosen.session_key"
            )
            rows = (
                f"select rowid, * from {STORED}.raw_events where rowid in ({others}) "
                f"union all {self._up_to_click(case, self._other_click())}"
            )
            if "time" in self.roles:
                owner = self.roles.get("session") or self.roles["user"]
                twin = self._at("chosen.as_of") | {
                    owner: f"log.{owner} || ' twin'",
                    "_origin": "'log'",
                    "_row_hash": "hash(log._row_hash)",
                }
                rows += (
                    f" union all select * replace (rowid + 10000000000 as rowid) from ({self._up_to_click(case, twin)})"
                )
            if self.settings["item_columns"].get("valid_from"):
                known = f"select row_id from {STORED}.item_attributes where known_at < (select as_of from {case})"
                self.db.execute(
                    f"create or replace temp view raw_items as select rowid, * from {STORED}.raw_items "
                    f"where rowid in ({known})"
                )
            self._rebuild(rows, "cut", f"from _near_cuts where cut = {cut}", with_history=True)
            found = differences(self.db, self.subject.tables, "built", "cut") | found
        compared = one_row(self.db, "select count(distinct moment) from _near_cuts")[0]
        meaning = "It reads something from the case's own moment or later."
        return _verdict("log cut off at the case", found, meaning, f"{compared:,} cases, at or before {cuts} cuts")

    def _rebuild(self, rows: str, copy: str, moments: str, with_history: bool = False) -> None:
        self.db.execute(f"create or replace temp table raw_events as {rows}")
        replay(self.db, self.lineage, with_history=with_history)
        keep(self.db, self.subject, copy, moments)

    def _up_to_click(self, cases: str, changes: Mapping[str, str] | None = None) -> str:
        """The raw rows of each case's session, up to its list, and its click. `changes` are SQL by raw column."""
        replaced = ", ".join(f"{value} as {column}" for column, value in (changes or {}).items())
        return f"""
            select log.rowid, log.* {f"replace ({replaced})" if replaced else ""}
            from {STORED}.raw_events as log
            inner join _rows as placed on log.rowid = placed.row_id
            inner join {cases} as chosen on placed.session_key = chosen.session_key
            where placed.event_order <= chosen.event_order or placed.row_id = chosen.click_row
        """

    def _other_click(self) -> dict[str, str]:
        """Moves each click to the next slot of its list and, where it has a time of its own, to a later time."""
        layout, item = self.settings["layout"], self.roles["item"]
        if "clicked" in self.roles:
            flag = self.roles["clicked"]
            moved = f"(trim(log.{item}) = chosen.other_id)::varchar"
            return {flag: f"if(placed.list_row = chosen.list_row, {moved}, log.{flag})"}
        changes = {item: "[chosen.other_id]::varchar" if layout == "list_rows" else "chosen.other_id"}
        if layout != "list_rows" and "time" in self.roles:
            # A click that opens its session is where the session starts, so it has to stay.
            changes |= self._at("(chosen.clicked_at + if(chosen.opens_session, interval 0 second, interval 7 second))")
        return {column: f"if(log.rowid = chosen.click_row, {value}, log.{column})" for column, value in changes.items()}

    def _at(self, time: str) -> dict[str, str]:
        parts = {"time": f"{time}::varchar", "time_offset": "'0'"}
        return {self.roles[role]: value for role, value in parts.items() if role in self.roles}


def _verdict(test: str, found: Mapping[str, str], meaning: str, extent: str) -> list[Finding]:
    leaks = [Finding("leak", test, subject, f"{example} {meaning}") for subject, example in found.items()]
    return leaks or [Finding("ok", test, "", f"Every feature is the same in {extent}.")]
