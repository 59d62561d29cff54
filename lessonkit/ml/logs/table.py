"""A log's text, as columns of numbers. It may be a table, JSON, or lines of `name: number`, whoever wrote it."""

import csv
import io
import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

SAMPLE = 200  # lines, from which the layout is told
MOST_COLUMNS = 5000
NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|nan\b|inf\b)"
PAIR = re.compile(rf"(?<![\w/'-])([a-z][\w/'-]{{0,60}}(?: [a-z][\w/-]{{0,30}})?) ?[:=] *({NUMBER})", re.IGNORECASE)
COUNTER = re.compile(r"^\W{0,3}(?P<bare>\d+)[\]:]\s|\b(?P<name>epoch|step|iter\w*)[ \[]+(?P<count>\d+)", re.IGNORECASE)
JSON_START = re.compile(r"(?<![^\r\n])[ \t]*(?=\{|\[\s*(?:[\[{]|[-\d.]+\s*,))")  # at the start of a line
METRIC_COLUMNS = ("key", "metric", "tag", "name", "metric_name", "variable")  # of an export with one value a row


class LogError(ValueError):
    """The file cannot be diagnosed. The message says why."""


class Table:
    """Columns of numbers, in which any cell may be empty. An empty cell is not a NaN."""

    def __init__(self) -> None:
        self.columns: dict[str, tuple[array, array]] = defaultdict(lambda: (array("q"), array("d")))  # rows, values
        self.length = 0
        self.last_header = 0  # the row that follows it

    def put(self, row: int, name: str, value: float) -> None:
        rows, values = self.columns[name]
        rows.append(row)
        values.append(value)
        if row >= self.length:
            self.length = row + 1
        if len(self.columns) > MOST_COLUMNS:
            raise LogError(f"it has over {MOST_COLUMNS:,} columns, and a log has one row for each epoch or step")

    def values(self, name: str) -> np.ndarray:
        return np.array(self.columns[name][1])

    def column(self, name: str) -> np.ma.MaskedArray:
        cells = np.ma.masked_all(self.length)
        cells[np.array(self.columns[name][0])] = self.values(name)
        return cells


def read(text: str) -> Table:
    table = Table()
    if text.startswith('"{'):  # a dictionary that was turned into a string, and then saved as JSON
        text = text.strip()[1:-1].replace('\\"', '"')
    sample = [line[:5000] for line in islice(filter(str.strip, _lines(text)), SAMPLE)]
    names = [" ".join(name for name, _ in PAIR.findall(line)) for line in sample]
    if sum(bool(re.search("loss|train|learn|val|test", some, re.IGNORECASE)) for some in names) > 2 + len(sample) / 20:
        _read_pairs(text, table)
    elif JSON_START.search(text, 0, 20_000):
        _read_json(text, table)
    else:
        _read_rows(text, sample, table)
    return table


def _lines(text: str) -> Iterator[str]:
    return io.StringIO(text, newline=None)


def _number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, OverflowError):
        return None
    except ValueError:
        found = re.fullmatch(r"([-+]?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?) ?(%?)", cell.strip().replace("−", "-"))
        return float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else None


def _read_pairs(text: str, table: Table) -> None:
    """What a training loop prints. An epoch that is announced on a line of its own holds for the lines below."""
    counters: dict[str, str] = {}
    for line in _lines(re.sub(r"\x1b\[[\d;]*\w", "", text)):
        for found in COUNTER.finditer(line):
            counters[(found["name"] or "iteration").lower()] = found["count"] or found["bare"]
        if pairs := dict(PAIR.findall(line)):
            row = table.length
            for name, value in (counters | pairs).items():
                table.put(row, name, float(value))


def _read_rows(text: str, sample: list[str], table: Table) -> None:
    """A row of words alone is a header for the rows below it, so titles and appended runs need no other rule."""
    separator = next((mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) > len(sample)), " ")
    lines: Iterable[str] = _lines(text)
    if separator == " ":
        lines = map(str.strip, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    header: list[str] = []
    announced, long_rows, metric_at = False, [], None
    try:
        for cells in reader:
            numbers = [(at, value) for at, cell in enumerate(cells) if cell and (value := _number(cell)) is not None]
            if not numbers:
                if sum(bool(re.search(r"\w", cell)) for cell in cells) > 1 and not (metric_at and "" in cells):
                    header, announced = _distinct(cells), True
                    metric_at = _metric_column(header)
                continue
            if announced:
                table.last_header, announced = table.length, False
            if header and (numbers[-1][0] >= len(header) or (separator == " " and len(cells) < len(header))):
                header, metric_at = [], None  # it was a title, or its names cannot be matched to the columns
            named = [(header[at] if header else f"column {at + 1}", value) for at, value in numbers]
            if metric_at is not None and metric_at < len(cells):
                long_rows.append((cells[metric_at], {name.lower(): value for name, value in named}))
                continue
            row = table.length
            for name, value in named:
                table.put(row, name, value)
    except csv.Error as error:
        raise LogError(f"line {reader.line_num} cannot be read as a row of a table: {error}") from None
    _widen(long_rows, table)


def _distinct(cells: list[str]) -> list[str]:
    names = [cell.strip() or f"column {at + 1}" for at, cell in enumerate(cells)]
    times = Counter(names)
    return [name if times[name] == 1 else f"{name} ({at + 1})" for at, name in enumerate(names)]


def _metric_column(header: list[str]) -> int | None:
    names = [name.lower() for name in header]
    found = [names.index(name) for name in METRIC_COLUMNS if name in names]
    return found[0] if found and "value" in names else None


def _widen(long_rows: list[tuple[str, dict[str, float]]], table: Table) -> None:
    """Give each metric of such an export a column. The second time that it has a step, that is a second run."""
    seen: Counter[tuple[str, float]] = Counter()
    wide: dict[tuple[int, float], dict[str, float]] = defaultdict(dict)
    for metric, cells in long_rows:
        if "value" in cells:
            counter = "step" if "step" in cells else "epoch"
            step = cells.get(counter, 0)
            seen[metric, step] += 1
            wide[seen[metric, step], step] |= {metric: cells["value"], counter: step}
    for row, key in enumerate(sorted(wide), table.length):
        for name, value in wide[key].items():
            table.put(row, name, value)


def _read_json(text: str, table: Table) -> None:
    """One document or many, among any other lines. The outermost list gives a number its row, and keys its name."""
    if '"' not in text:  # as Python prints a dictionary
        text = re.sub(r"\b(nan|inf|None)\b", lambda word: "null" if word[0] == "None" else "NaN", text)
        text = text.replace("'", '"')
    decoder, documents, at = json.JSONDecoder(), [], 0
    try:
        while start := JSON_START.search(text, at):
            document, at = decoder.raw_decode(text, start.end())
            documents.append(document)
        root = documents[0] if len(documents) == 1 else documents
        if isinstance(root, list) and root and _longest_list(root[-1]) > len(root):
            root = root[-1]  # they are whole runs, and not the records of one
        if isinstance(root, dict) and {"columns", "data"} <= root.keys():
            root = [dict(zip(root["columns"], row, strict=False)) for row in root["data"]]
        _walk(root, "", None, table)
    except json.JSONDecodeError as error:
        raise LogError(f"its JSON is cut short or faulty at line {error.lineno}: {error.msg}") from None
    except (RecursionError, TypeError, ValueError) as error:
        raise LogError(f"its JSON is not laid out as a log: {error}") from None
    _tidy_names(root, table)


def _longest_list(node: Any) -> int:
    if isinstance(node, dict):
        return max(map(_longest_list, node.values()), default=0)
    return len(node) if isinstance(node, list) else 0


def _walk(node: Any, name: str, row: int | None, table: Table) -> None:
    if not isinstance(node, dict | list):
        if row is not None and (value := _number(node)) is not None:
            table.put(row, name, value)
    elif row is None and (isinstance(node, list) or all(key.isdecimal() for key in node)):
        items = node if isinstance(node, list) else [node[key] for key in sorted(node, key=int)]
        for at, item in enumerate(items):
            _walk(item, name, at, table)
    else:
        for key, item in node.items() if isinstance(node, dict) else enumerate(node):
            _walk(item, f"{name}/{key}", row, table)


def _tidy_names(root: Any, table: Table) -> None:
    """Drop the keys that all names share, and name `test/0` from a list of `test_metrics`, if the file has one."""
    paths = [name.split("/")[1:] for name in table.columns]
    while paths and all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    described = root.get("meta") if isinstance(root, dict) else None
    titles = {
        f"{key.removesuffix('_metrics')}/{at}": f"{key.removesuffix('_metrics')}/{metric['name']}"
        for key, metrics in (described.items() if isinstance(described, dict) else ())
        for at, metric in enumerate(metrics if isinstance(metrics, list) else ())
        if isinstance(metric, dict) and "name" in metric
    }
    names = ["/".join(path) or "column 1" for path in paths]
    table.columns = dict(zip((titles.get(name, name) for name in names), table.columns.values(), strict=True))
