"""Entries, and the args that launch only some of them."""

import json
import re

import pytest

from devbench.readers import narrowed
from tests.readers.examples import OUTPUTS, line, read


def entries(reading):
    return {series.name: series.entry for series in reading.series}


def google(*rows):
    return {"benchmarks": [{"real_time": 5, "cpu_time": 4, "iterations": 9} | row for row in rows]}


def go(*names):
    return "".join(f"{name}\t 100\t 5 ns/op\n" for name in names)


def test_google_benchmarks_entry_is_its_whole_name_without_the_aggregate():
    name = "BM_a<int>/8/iterations:9/repeats:2/real_time/threads:2"
    reading = read(google({"name": f"{name}_mean"}, {"name": f"{name}_stddev"}))
    assert entries(reading) == {name: name, f"{name} cpu_time": name}
    assert reading.iterations == {}


def test_a_name_that_holds_the_payloads_folder_has_no_entry():
    reading = read(google({"name": "BM_load//data/local/tmp/head/a.bin"}))
    assert set(entries(reading).values()) == {None}


def test_a_failed_entry_can_be_launched_alone():
    reading = read(google({"name": "a"}, {"name": "b  c", "error_occurred": True}))
    assert reading.error_entries == {"b c": "b  c"}


def test_iterations_add_up_over_repetitions():
    assert read(google({"name": "a"}, {"name": "a"})).iterations == {"a": 18}
    assert read(go("BenchmarkA-8", "BenchmarkA-8")).iterations == {"BenchmarkA-8": 200}
    assert read(google({"name": "a"}, {"name": "a"})).repetitions == {"a": 2}
    assert read(go("BenchmarkA-8", "BenchmarkA-8")).repetitions == {"BenchmarkA-8": 2}


def test_a_json_line_beside_a_tool_is_not_one_of_its_entries():
    assert entries(read(line("own", 1))) == {"own": "own"}
    assert entries(read(line("own", 1) + json.dumps(google({"name": "a"}))))["own"] is None


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["BenchmarkA-8", "BenchmarkB/n-16-8"], ["BenchmarkA", "BenchmarkB/n-16"]),
        (["BenchmarkA", "BenchmarkB/n-16"], ["BenchmarkA", "BenchmarkB/n-16"]),
        (["BenchmarkA", "BenchmarkA-2"], ["BenchmarkA", "BenchmarkA"]),
        (["BenchmarkB/n-1", "BenchmarkB/n-2"], [None, None]),
    ],
)
def test_gos_entry_has_no_count_of_processors(names, expected):
    assert list(entries(read(go(*names))).values()) == expected


@pytest.mark.parametrize("name", ["androidx.json", "androidx.instrument.txt"])
def test_androidxs_entry_is_a_class_with_its_package_and_a_method(name):
    for entry in entries(read(OUTPUTS[name])).values():
        assert re.fullmatch(r"(\w+\.)+\w+#\S+", entry)


@pytest.mark.parametrize(
    ("reader", "args", "chosen", "expected"),
    [
        (
            "google-benchmark",
            ["--benchmark_filter=-slow", "x"],
            ["a/1", "b<T*>[0]/min_time:0.5"],
            ["x", r"--benchmark_filter=^(a/1|b<T\*>\[0]/min_time:0\.5)$"],
        ),
        (
            "go",
            ["-test.bench", ".", "-test.benchtime=1s"],
            ["BenchmarkA", "BenchmarkB/a|b"],
            [r"-test.bench=^(BenchmarkA)$|^(BenchmarkB)$/^(a\|b)$", "-test.benchtime=1s"],
        ),
        (
            "go",
            ["test", "-bench=.", "./..."],
            ["BenchmarkA"],
            ["test", "-bench=^(BenchmarkA)$", "./..."],
        ),
        (
            "androidx",
            ["-e", "package", "a", "-e", "notClass", "a.Slow"],
            ["a.B#sort[n=1,m=2]"],
            ["-e", "notClass", "a.Slow", "-e", "class", "a.B#sort[n=1,m=2],a.B#testSort[n=1,m=2]"],
        ),
        ("androidx", ["-e", "class", "a.B#x,a.B#y"], ["a.B#y"], ["-e", "class", "a.B#y"]),
        ("jmh", ["Sort"], ["a.Sort.fast"], ["Sort", "-e", r"^(?!(.*\.)?(a\.Sort\.fast)$)"]),
        (
            "pytest-benchmark",
            ["-k", "io or net", "tests"],
            ["t.py::test_io[1-a]", "test_net[a b]"],
            ["tests", "-k", "(io or net) and (t.py and test_io[1-a] or test_net)"],
        ),
    ],
)
def test_the_tools_own_filter_is_narrowed(reader, args, chosen, expected):
    assert narrowed(reader, args, chosen) == tuple(expected)


@pytest.mark.parametrize(
    ("reader", "args", "chosen"),
    [
        ("tflite", [], ["inference"]),
        ("patterns+google-benchmark", [], ["a"]),
        ("google-benchmark", [], []),
        ("google-benchmark", [], ["a\ufffd"]),
        ("google-benchmark", [], [f"BM_entry/{n}" for n in range(5000)]),
        ("go", ["wrapper.sh"], ["BenchmarkA"]),
        ("pytest-benchmark", ["-qkfast"], ["test_a"]),
    ],
)
def test_what_cannot_be_narrowed_safely_is_not(reader, args, chosen):
    assert narrowed(reader, args, chosen) is None
