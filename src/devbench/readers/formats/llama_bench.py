"""llama.cpp's `llama-bench`: JSON, JSON lines, CSV and Markdown, all under the same names.

MNN's `llm_bench` prints the same Markdown table, with two speeds in a cell where it times both.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from devbench.readers.documents import JsonFields, claim, has, records
from devbench.readers.findings import Findings
from devbench.readers.names import distinct_names, first_unique
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.readers.reading import UnusableOutputError
from devbench.readers.tables import (
    TableRow,
    column_key,
    csv_rows,
    markdown_rows,
    with_plain_numbers,
)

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
_CSV_NEEDED = ("n_prompt", "n_gen", "avg_ts")
_THOUSANDS = re.compile(r"\d{1,3}(?:[.,\s']\d{3})++")
_SPEED_COLUMNS = ("t/s", "speed(tok/s)")
_TEST_COLUMNS = ("test", "llm_demo")
_LOAD_COLUMN = "loadingTime(s)"
_WORK = ("threads", "backend", "ngl", "precision", "params")
_ALL_LAYERS = re.compile(r"-\d++|99|[1-9]\d{2,}+|all|auto")


class _Test(JsonFields):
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
    printed: str | None = None
    """The speed as a table gives it."""
    loads: Sequence[float] = ()
    work: dict[str, object] = field(default_factory=dict)
    """Facts that are no part of its name."""


def read_json(output: Output, found: Findings) -> None:
    documents = claim(output.documents, found, _fits, marks=("build_commit", "model_filename"))
    _add(_rows([(doc.line, record) for doc in documents for record in records(doc.value)]), found)


def _fits(value: Any) -> bool:
    return any(has(record, "n_prompt", "n_gen", "avg_ts") for record in records(value))


def read_csv(output: Output, found: Findings) -> None:
    rows = [
        TableRow({column_key(key): text for key, text in row.cells.items()}, row.line, row.table)
        for row in csv_rows(output, found, _CSV_NEEDED)
    ]
    table = []
    for row in with_plain_numbers(rows, lambda column: column.startswith(("avg_", "stddev_"))):
        # The counts are whole, so any mark in them groups thousands.
        cells = row.cells | {
            key: re.sub(r"[.,\s']", "", text) if _THOUSANDS.fullmatch(text) else _whole(text)
            for key, text in row.cells.items()
            if key.startswith(("n_", "model_n_"))
        }
        if cells["n_prompt"].isdecimal() and cells["n_gen"].isdecimal() and cells["avg_ts"]:
            table.append((row.table, {key: text for key, text in cells.items() if text}))
        else:
            found.note(f"Line {row.line} lacks a test or its speed, and was left out.")
    _add(_rows(table), found)


def _whole(text: str) -> str:
    """A spreadsheet may write a count as `32.0`."""
    return re.sub(r"[.,]0{1,2}$", "", text)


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
        speeds, work = test.samples_ts or [test.avg_ts], {"params": record.get("model_n_params")}
        rows.append(_Row(test.name, params, speeds, times, run, work=work))
    return rows


def _endings(path: str) -> list[str]:
    parts = re.split(r"[/\\]", path.removesuffix(".gguf"))
    return [parts[-1], "/".join(parts[-2:]), path]


def read_markdown(output: Output, found: Findings) -> None:
    if output.mentions(*_SPEED_COLUMNS):
        rows = markdown_rows(output, found, _is_heading)
        _add([one for row in rows for one in _markdown_rows(row, found)], found)


def _is_heading(cells: list[str]) -> bool:
    return not any(set(cells).isdisjoint(names) for names in (_TEST_COLUMNS, _SPEED_COLUMNS))


def _markdown_rows(row: TableRow, found: Findings) -> list[_Row]:
    test, cell = (
        next(row.cells[name] for name in names if name in row.cells)
        for names in (_TEST_COLUMNS, _SPEED_COLUMNS)
    )
    test = re.sub(r"\b(pp|tg|pg) ", r"\1", test)
    test = re.sub(r"prompt=(\d++)<br>decode=", r"pp\1+tg", test)
    texts = [speed[1] for part in cell.split("<br>") if (speed := _SPEED.fullmatch(part.strip()))]
    names = [f"{test} prefill", f"{test} decode"] if "<br>" in cell else [test]
    if len(texts) != len(names):
        found.note_cut(row.line)
        return []
    figures = (*_TEST_COLUMNS, *_SPEED_COLUMNS, _LOAD_COLUMN)
    params: dict[str, object] = {key: text for key, text in row.cells.items() if key not in figures}
    load = _SPEED.fullmatch(row.cells.get(_LOAD_COLUMN, ""))
    loads = [number(load[1])] if load else []
    # The table names a model only by its type, so two equal rows may be of two files.
    return [
        _Row(name, params, [number(text)], [], row.table, f"line {row.line}", text, loads)
        for name, text in zip(names, texts, strict=True)
    ]


def _add(rows: list[_Row], found: Findings) -> None:
    run = 0
    for row, name in zip(rows, distinct_names([(r.test, r.params) for r in rows]), strict=True):
        if row.run != run:
            run = row.run
            found.new_run()
        settings = {key: str(it) for key, it in row.params.items() if key not in ("size", "params")}
        entry = found.entry(name, row.place, full=(row.test, settings))
        found.ran_on(_device(row.params))
        if 0 in row.speeds or 0 in row.times:
            entry.fail("no tokens were timed")
            continue
        if row.printed:
            entry.add_rounded(row.printed, "t/s", "print JSON, or time a smaller model")
        else:
            entry.add("", "t/s", row.speeds, headline=True)
        entry.add("time", "ns", row.times)
        entry.add("load", "s", row.loads)
        for fact, value in (row.params | row.work).items():
            if fact in _WORK and value is not None:
                found.did(fact, _spelled(fact, str(value)))


def _device(params: dict[str, object]) -> object:
    """On a phone the processor is often just "CPU"."""
    processor = params.get("cpu_info")
    return params.get("gpu_info") if processor in (None, "", "CPU") else processor


def _spelled(fact: str, text: str) -> str:
    """One spelling of a setting, whichever version and format gave it."""
    if fact == "ngl" and _ALL_LAYERS.fullmatch(text):
        return "all"
    if fact == "backend":
        return ",".join(sorted(text.replace("MTL", "Metal").split(",")))
    if fact == "params" and text.isdecimal():
        count = number(text)
        return f"{count / 1e9:.2f} B" if count >= 1e9 else f"{count / 1e6:.2f} M"
    return text
