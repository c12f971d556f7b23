"""Real outputs of each tool, against the table of what they hold."""

import math
import re

import pytest

from devbench.readers import UnusableOutputError, read_output
from devbench.results.units import factor
from tests.readers.examples import PREFIXES, each_line
from tests.rig import needs

READERS = {
    "am_instrument": "androidx",
    "androidx_json": "androidx",
    "bmf": "bencher",
    "executorch": "executorch-llm",
    "executorch/executor-runner.txt": "executor-runner",
    "gab_custom": "github-action-benchmark",
    "pep": "pytorch-observer",
    "speed_benchmark_torch": "pytorch-observer",
}
# The table spells units as each file does.
UNITS = {
    "Iters per second": "iter/s",
    "bytes_per_second": "B/s",
    "Gi/s": "GiB/s",
    "per second": "inferences/s",
    "Ms": "ms",
    "Ns": "ns",
    "Kb": "KB",
    "kC": "kilocycles",
    "(none; seconds)": "s",
    "(none; ms)": "ms",
    "(none; ns)": "ns",
    "(none; instructions per 100 runs)": "instructions",
}
# The fifth item of this list is a remark that the rest were cut.
COUNTS = {"pytest_benchmark/old-several-units.json": 4}
SAVED = {
    "plain": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "threadtime": lambda text: each_line(text, PREFIXES["logcat threadtime"]),
    "brief": lambda text: each_line(text, PREFIXES["logcat brief"]),
}


def expected_rows():
    table = needs.shared("samples/expected.tsv").read_text(encoding="utf-8")
    heading, *rows = (line.split("\t") for line in table.splitlines())
    return [dict(zip(heading, row, strict=True)) for row in rows]


def read_sample(file, how):
    text = needs.shared(f"samples/{file}").read_text(encoding="utf-8")
    return read_output([SAVED[how](text)])


def holds(series, row):
    values = [value for process in series.processes for value in process]
    count = COUNTS.get(row["file"], max(int(row["raw_samples"]), 1))
    return (
        math.isclose(values[0], float(row["value"]), rel_tol=1e-9)
        and len(values) == count
        and series.better == row["better"]
        and (
            row["unit"] == "(none)" or factor(series.unit, UNITS.get(row["unit"], row["unit"])) == 1
        )
        and all(word in series.name for word in name_words(row["benchmark"]))
    )


def name_words(benchmark):
    """What a name must hold of the table's: the last of its dotted parts, or a key's labels."""
    if benchmark.startswith("{"):
        return re.findall(r'"([^"]+)"', benchmark.partition("]")[0])[1:]
    return re.findall(r"\w+", benchmark.replace("pkg middleware/", "").rpartition(".")[2])


@pytest.mark.parametrize("how", SAVED)
def test_every_expected_row_holds(how):
    rows = expected_rows()
    assert len(rows) > 50
    for row in rows:
        file = row["file"]
        if row["metric"].startswith("NO RESULT"):
            with pytest.raises(UnusableOutputError):
                read_sample(file, how)
            continue
        reading, folder = read_sample(file, how), file.partition("/")[0]
        assert reading.reader == READERS.get(file, READERS.get(folder, folder.replace("_", "-")))
        assert any(holds(series, row) for series in reading.series), row


def test_every_expected_row_of_the_mobile_runtimes_holds():
    """That table's names are the tools' own, so a row is known by its value, unit and direction."""
    table = needs.shared("more-samples/expected.tsv").read_text(encoding="utf-8")
    heading, *rows = (line.split("\t") for line in table.splitlines())
    units = {"tokens per second": "tokens/s", "(none; ms)": "ms", "(none; us)": "us"}
    for row in (dict(zip(heading, cells, strict=True)) for cells in rows):
        text = needs.shared(f"more-samples/{row['file']}").read_text(encoding="utf-8")
        assert any(
            series.processes[0][0] == float(row["value"])
            and len(series.processes[0]) == max(int(row["raw_samples"]), 1)
            and series.better == row["better"]
            and factor(series.unit, units.get(row["unit"], row["unit"])) == 1
            and row["benchmark"].strip("*") in series.name
            for series in read_output([text]).series
        ), row
