"""Races sessrec against its peers, and writes the tables into docs/peers.md.

Every contestant has the same single core, and its clock is that core's time. It takes about two hours, and can be
stopped and started again.
"""

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import duckdb
import pandas as pd
from contest import Answer, Contest, FailedError

import sessrec

PAGE = Path(__file__).parents[2] / "docs" / "peers.md"
GOALS = {"diginetica": 49.70, "yoochoose64": 68.32}  # NARM's published hit rate@20
NEXT_ITEM = {
    "sessrec, the default": ("sessrec_next", "two-stage"),
    "sessrec, `pooled` for one epoch": ("sessrec_next", "pooled", "epochs=1"),
    "RecBole NARM": ("recbole_next", "NARM"),
    "RecBole SASRec": ("recbole_next", "SASRec"),
    "RecBole CORE": ("recbole_next", "CORE"),
    "RecTools SASRec": ("rectools_next",),
}
SAME_NETWORK = {
    "sessrec": ("sessrec_epoch", "sasrec", "width=64", "layers=2", "batch_size=2048"),
    "RecBole": ("recbole_next", "SASRec", "--inner_size=128", "--epochs=1"),
}
Rows = Iterator[list[object]]


def scored(answer: Answer, data: Path) -> tuple[float, float]:
    """Hit rate@20 and MRR@20 in percent, for everyone alike. A case with no answer is a miss."""
    query = """
        with cases as (
            select session_id, step, lead(item_id) over (partition by session_id order by step) as item_id
            from read_parquet(?) qualify lead(item_id) over (partition by session_id order by step) is not null
        ),
        answers as (select columns('^(session_id|step|item_id|rank)$')::int from read_parquet(?))
        select 100 * count(rank) / count(*), 100 * sum(1 / rank) / count(*)
        from cases left join (from answers where rank <= 20) using (session_id, step, item_id)
    """
    hit_rate, mrr = duckdb.execute(query, [str(data / "test.parquet"), str(answer["file"])]).fetchall()[0]
    return hit_rate, mrr


def next_item(contest: Contest, data: Path) -> Rows:
    yield ["Log", "Contestant", "Time to NARM's published hit rate", "Hit rate@20 / MRR@20", "Time; epochs", "Memory"]
    for log, goal in GOALS.items():
        for name, (script, *choices) in NEXT_ITEM.items():
            try:
                answers = contest.answers(script, data / log, *choices)
            except FailedError as error:
                yield [log, name, error, "", "", ""]
                continue
            scores, last = [scored(answer, data / log) for answer in answers], answers[-1]
            reached = [
                f"{each['seconds']:.0f} s" for each, score in zip(answers, scores, strict=True) if score[0] >= goal
            ]
            spent = f"{last['seconds']:.0f} s; {last['epochs']:.2g}"
            yield [
                log,
                name,
                [*reached, "not reached"][0],
                "{:.2f} / {:.2f}".format(*scores[-1]),
                spent,
                f"{last['gigabytes']:.1f} GB",
            ]


def same_network(contest: Contest, data: Path) -> Rows:
    yield ["SASRec on YooChoose", "One epoch", "One evaluation", "Hit rate@20"]
    for name, (script, *choices) in SAME_NETWORK.items():
        [answer] = contest.answers(script, data / "yoochoose64", *choices)
        hit_rate = scored(answer, data / "yoochoose64")[0]
        yield [name, f"{answer['epoch_seconds']:.0f} s", f"{answer['answer_seconds']:.1f} s", f"{hit_rate:.2f}"]


def counters(contest: Contest, logs: list[Path]) -> Rows:
    yield ["Log", "Contestant", "From the CSV", "The join alone", "Memory", "Sum of views; of clicks"]
    for log in logs:
        inputs = contest.answers("sessrec_counters", log)[0]["file"].parent
        for name, given in {"sessrec": log, "Polars": log, "Feast": inputs}.items():
            try:
                [answer] = contest.answers(f"{name.lower()}_counters", given)
            except FailedError as error:
                yield [log.name, name, "", error, "", ""]
                continue
            whole = "" if name == "Feast" else f"{answer['seconds']:.1f} s"
            join = f"{answer['join_seconds']:.1f} s" if "join_seconds" in answer else ""
            sums = "; ".join(f"{int(total):,}" for total in pd.read_parquet(answer["file"]).iloc[0])
            yield [log.name, name, whole, join, f"{answer['gigabytes']:.1f} GB", sums]


def reranking(contest: Contest, data: Path) -> Rows:
    yield ["trivago's test cases", "MRR", "sessrec's gain (95% interval)", "Features, training and scoring"]
    answers = contest.answers("lightgbm_lists", data / "trivago" / "log.csv.gz")
    for name, answer in zip(["sessrec, the default", "LightGBM lambdarank"], answers, strict=True):
        row = sessrec.evaluate(baseline=answer["file"], workspace=answer["file"].parent / "ws").loc["yours"].to_dict()
        gain = "{mrr_gain:+.3f} ({gain_low:+.3f}, {gain_high:+.3f})".format_map(row) if row["mrr_gain"] else ""
        yield [name, f"{row['mrr']:.3f}", gain, f"{answer['seconds']:.1f} s"]


def ease(contest: Contest, data: Path) -> Rows:
    yield ["From a CSV to recommendations", "Commands", "Lines of Python"]
    log = pd.read_csv(data / "formats" / "yoochoose-clicks.tsv", sep="\t", nrows=5000)
    for name, file in {"sessrec": "sessrec.sh", "RecTools": "rectools_way.py", "RecBole": "recbole_way.py"}.items():
        script, place = Path(__file__).parent / "shortest" / file, contest.folder / f"shortest-{name}"
        if not (place / "next.csv").exists():
            place.mkdir()
            log.set_axis(["session_id", "item_id", "time"], axis=1).to_csv(place / "clicks.csv", index=False)
            program = ["sh", "-e"] if name == "sessrec" else [str(contest.python(name.lower()))]
            subprocess.run([*program, script], cwd=place, check=True, capture_output=True)
        lines = sum(map(bool, script.read_text().splitlines()))
        yield [name, *((lines, 0) if name == "sessrec" else (1, lines))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda text: Path(text).resolve(), help="the folder of the public logs")
    parser.add_argument("folder", type=lambda text: Path(text).resolve(), help="for environments and answers")
    parser.add_argument("tiled", type=lambda text: Path(text).resolve(), nargs="+", help="logs in trivago's columns")
    given = parser.parse_args()
    contest = Contest(given.folder, core=1)
    tables = {work.__name__: work(contest, given.data) for work in (next_item, same_network, reranking, ease)}
    for name, rows in (tables | {"counters": counters(contest, given.tiled)}).items():
        head, *body = (f"| {' | '.join(map(str, row))} |\n" for row in rows)
        table = "".join([head, "|---" * (head.count("|") - 1) + "|\n", *body])
        before, _, after = re.split(rf"(<!-- {name} -->\n(?:\|.*\n)*)", PAGE.read_text())
        PAGE.write_text(f"{before}<!-- {name} -->\n{table}{after}")


if __name__ == "__main__":
    main()
