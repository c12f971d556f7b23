"""Whatever the input, reading gives a sound `Reading`, nothing, or a clear refusal."""

import json
import math
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.readers import UnusableOutputError, read_output
from devbench.readers.documents import find_documents
from devbench.readers.names import distinct_names
from tests.readers.examples import OUTPUTS, line, read, samples

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
JSON = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3)
    ),
    max_leaves=4,
)
DEBRIS = ["", "\n", " ", "0", "-", ",", "nan", "1e999", "{", "]", '"', "|", "\t"]
INTRUDERS = [None, True, -1, 10**400, math.nan, "", "\ud800", [], [[]], {}, {"a": None}]


def check(text):
    try:
        reading = read_output([text])
    except UnusableOutputError:
        return
    if reading is None:
        return
    assert len({(series.name, series.rank) for series in reading.series}) == len(reading.series) > 0
    for series in reading.series:
        assert series.name.isprintable()
        assert series.name
        assert series.processes
        assert all(process and all(map(math.isfinite, process)) for process in series.processes)


@given(st.binary())
def test_any_bytes(data):
    check(data.decode(errors="replace"))


@pytest.mark.parametrize("name", OUTPUTS)
def test_damaged_text(name):
    random = Random(name)
    for _ in range(25):
        text = OUTPUTS[name]
        for piece in random.choices(DEBRIS, k=3):
            start = random.randrange(len(text))
            text = text[:start] + piece + text[start + random.randrange(12) :]
        check(text)


def spoiled(value):
    """Copies of a JSON value, in each of which one part is something else."""
    yield from INTRUDERS
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            for part in spoiled(value[key]):
                copy = value.copy()
                copy[key] = part
                yield copy


@pytest.mark.parametrize("name", [name for name in OUTPUTS if find_documents(OUTPUTS[name])])
def test_json_with_any_value_in_any_field(name):
    document = find_documents(OUTPUTS[name])[-1]
    copies = list(spoiled(document.value))
    for copy in Random(name).sample(copies, min(len(copies), 60)):
        check(document.before + json.dumps(copy))


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_samples_come_back_exactly_and_in_order(values):
    assert samples(read("".join(line("a", value) for value in values))) == {"a": [values]}


@given(
    st.dictionaries(st.text(max_size=3), JSON, min_size=1, max_size=2),
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_json_is_found_in_a_log(value, indent):
    text = json.dumps(value, indent=indent)
    (found,) = find_documents(f"[info] starting\nresult: {text} (done)\n")
    assert json.dumps(found.value) == json.dumps(value)


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 2)), max_size=8))
def test_rows_get_the_same_name_only_if_their_parameters_are_the_same(rows):
    names = distinct_names([("x", row) for row in rows])
    for name, row in zip(names, rows, strict=True):
        assert [name == other for other in names] == [row == other for other in rows]
