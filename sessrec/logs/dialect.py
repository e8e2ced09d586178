"""Finds the separator and the header of a delimited file.

DuckDB's own sniffer takes a title that a spreadsheet has padded with separators for the header.
"""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa

from sessrec.errors import SessrecError
from sessrec.logs.names import role_of

SEPARATORS = ("\t", ",", ";", "::", "|", " ")
LINE_LIMIT = 2_000_000  # bytes; DuckDB's own default
TITLE_LINES = 30


def csv_options(file: Path, encoding: str) -> dict[str, Any]:
    lines = _first_lines(file, encoding)
    tables = {separator: _split(lines, separator) for separator in SEPARATORS}
    headers = {separator: _header(rows) for separator, rows in tables.items()}
    # The separator that yields the most known column names, or else the most even rows.
    separator = max(SEPARATORS, key=lambda each: (headers[each][1], _evenness(tables[each], each)))
    rows, (skip, known) = tables[separator], headers[separator]
    if not any(rows[skip]):
        raise SessrecError(f"{file} is empty. Name a file that has a header and rows.")
    options: dict[str, Any] = {"delim": separator, "quote": '"', "escape": '"', "comment": "", "skip": skip}
    options["header"] = known > 0 or not any(re.fullmatch(r"-?[\d.]+", cell) for cell in rows[skip])
    if not options["header"] and _is_movielens(rows[skip:]):
        options["names"] = ["user_id", "item_id", "rating", "timestamp"]
    if sum(0 < len(row) < len(rows[skip]) for row in rows[skip:]) > len(rows) / 20:
        options |= {"null_padding": True, "parallel": False}  # the writer leaves off empty cells at the end
    if len({line.endswith("\r\n") for line in lines[:-1]}) > 1:
        options["strict_mode"] = False  # line ends of both kinds
    return options | ({} if encoding == "utf-8" else {"encoding": encoding})


def _first_lines(file: Path, encoding: str) -> list[str]:
    try:
        with io.TextIOWrapper(pa.input_stream(file), encoding=encoding, newline="") as text:
            lines = [line for _ in range(200) if (line := text.readline(LINE_LIMIT))]
    except UnicodeError as error:
        raise SessrecError(
            f"{file} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding latin-1 or utf-16."
        ) from error
    except OSError as error:
        raise SessrecError(f"{file} cannot be read: {error}") from error
    if any(len(line) == LINE_LIMIT for line in lines):
        raise SessrecError(f"{file} has a line past the limit of {LINE_LIMIT:,} bytes. Check that it is a log.")
    return [line.lstrip("\ufeff") for line in lines] or [""]


def _split(lines: list[str], separator: str) -> list[list[str]]:
    """Line by line, so that a row's index is the number of lines to skip."""
    short = (line[: csv.field_size_limit()].replace(separator, "\x1f") for line in lines)
    return [[cell.strip() for cell in next(csv.reader([line], delimiter="\x1f"), [])] for line in short]


def _header(rows: list[list[str]]) -> tuple[int, int]:
    """The header's line, and how many roles it names. A title fills fewer cells than a header does."""
    filled = [sum(map(bool, row)) for row in rows[:TITLE_LINES]]
    known = [len({role_of(cell) for cell in row} - {None}) if len(row) > 1 else 0 for row in rows[:TITLE_LINES]]
    widest = filled.index(max(filled))
    best = max(range(widest + 1), key=lambda line: (known[line], filled[line]))
    return best, known[best]


def _evenness(rows: list[list[str]], separator: str) -> float:
    widths = Counter(len(row) for row in rows if row)
    width, count = widths.most_common(1)[0] if widths else (1, 0)
    # Values hold `|` and spaces far more often than the others.
    return count * (width > 1) * (0.9 if separator in "| " else 1)


def _is_movielens(rows: list[list[str]]) -> bool:
    """Its older releases have no header: user, item, a rating up to 5, and a time in seconds."""
    return all(re.fullmatch(r"\d+ \d+ [0-5](\.\d)? \d{9,10}", " ".join(row)) for row in rows if row)
