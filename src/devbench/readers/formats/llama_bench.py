"""llama.cpp's `llama-bench`: JSON, JSON lines, CSV and Markdown, all under the same names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from devbench.readers.documents import Record, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.names import distinct_names, first_unique
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.readers.reading import UnusableOutputError
from devbench.readers.tables import csv_cells, markdown_rows

# Parameters are named as in the Markdown table.
_SHORT_NAMES = {
    "n_threads": "threads",
    "n_gpu_layers": "ngl",
    "backends": "backend",
    "split_mode": "sm",
    "no_kv_offload": "nkvo",
    "flash_attn": "fa",
    "use_mmap": "mmap",
    "embeddings": "embd",
    "devices": "dev",
    "tensor_split": "ts",
    "tensor_buft_overrides": "ot",
    "no_op_offload": "nopo",
}
_NOT_PARAMETERS = ("build_", "model_", "test_time", "avg_", "stddev_", "samples_")
_SPEED = re.compile(rf"({NUMBER})(?:\s.*|±.*)?")


class _Test(Record):
    build_commit: str = ""
    model_filename: str = ""
    n_prompt: int
    n_gen: int
    n_depth: int = 0
    avg_ts: Number
    avg_ns: Number | None = None
    samples_ts: Sequence[Number] = ()
    samples_ns: Sequence[Number] = ()

    @property
    def name(self) -> str:
        counts = {"pp": self.n_prompt, "tg": self.n_gen}
        name = "+".join(f"{kind}{count}" for kind, count in counts.items() if count) or "pp0"
        return f"{name} @ d{self.n_depth}" if self.n_depth else name


@dataclass(frozen=True)
class _Row:
    test: str
    params: dict[str, object]
    speeds: Sequence[float]
    times: Sequence[float]
    run: int
    """The line on which its list or table starts."""
    place: str | None = None


def read_json(output: Output, found: Findings) -> None:
    documents = claim(output.documents, found, _fits, marks=("build_commit", "model_filename"))
    _add(_rows([(doc.line, record) for doc in documents for record in records(doc.value)]), found)


def _fits(value: Any) -> bool:
    return any(has(record, "n_prompt", "n_gen", "avg_ts") for record in records(value))


def read_csv(output: Output, found: Findings) -> None:
    if not output.mentions("avg_ts"):
        return
    table: list[tuple[int, Any]] = []
    headings: list[str] = []
    start, delimiter = 0, ","
    for line_number, line in enumerate(output.lines, start=1):
        if "avg_ts" in line:
            delimiter = max(",;\t", key=line.count)
            cells = csv_cells(line, delimiter)
            if _fits(dict.fromkeys(cells)):
                found.recognised = True
                headings, start = cells, line_number
        elif headings and line.strip(delimiter):
            cells = csv_cells(line, delimiter)
            if len(cells) == len(headings):
                table.append((start, dict(zip(headings, cells, strict=True))))
            elif line.startswith('"') or len(cells) > len(headings) / 2:
                found.note_cut(line_number)
    _add(_rows(table), found)


def _rows(table: list[tuple[int, Any]]) -> list[_Row]:
    tests = [_Test.parse(record) for _, record in table]
    if len(builds := sorted({test.build_commit for test in tests})) > 1:
        raise UnusableOutputError(
            f"The output holds llama-bench results of several builds ({builds[0]:.40} and "
            f"{builds[1]:.40}). Save each build's in a file of its own."
        )
    paths = {test.model_filename for test in tests}
    models = first_unique({path: _endings(path) for path in paths})
    rows = []
    for (run, record), test in zip(table, tests, strict=True):
        params: dict[str, object] = {"model": models[test.model_filename]}
        for key, value in record.items():
            if not key.startswith(_NOT_PARAMETERS):
                params[_SHORT_NAMES.get(key, key)] = int(value) if type(value) is bool else value
        times = test.samples_ns or ([] if test.avg_ns is None else [test.avg_ns])
        rows.append(_Row(test.name, params, test.samples_ts or [test.avg_ts], times, run))
    return rows


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]", path.removesuffix(".gguf"))
    return [parts[-1], "/".join(parts[-2:]), path]


def read_markdown(output: Output, found: Findings) -> None:
    if not output.mentions("t/s"):
        return
    rows = []
    for row in markdown_rows(output, found, lambda cells: {"test", "t/s"} <= set(cells)):
        params: dict[str, object] = dict(row.cells)
        del params["test"], params["t/s"]
        test = re.sub(r"\b(pp|tg|pg) ", r"\1", row.cells["test"])
        if speed := _SPEED.fullmatch(row.cells["t/s"]):
            # The table names a model only by its type, so two equal rows may be of two files.
            rows.append(_Row(test, params, [number(speed[1])], [], row.table, f"line {row.line}"))
        else:
            found.note_cut(row.line)
    _add(rows, found)


def _add(rows: list[_Row], found: Findings) -> None:
    run = 0
    for row, name in zip(rows, distinct_names([(r.test, r.params) for r in rows]), strict=True):
        if row.run != run:
            run = row.run
            found.new_run()
        entry = found.entry(name, row.place)
        if 0 in row.speeds or 0 in row.times:
            entry.fail("no tokens were timed")
        else:
            entry.add("", "t/s", row.speeds, headline=True)
            entry.add("time", "ns", row.times)
