"""Several outputs, several readers, the user's patterns, and the limits."""

import pytest

from devbench.readers import Pattern, UnusableOutputError, read_output
from devbench.system.errors import DevbenchError
from tests.readers.examples import OUTPUTS, PREFIXES, each_line, headlines, line, read, samples

TOOK = Pattern("step", r"took (\S+) ms", "ms")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello\n",
        "STARTING!\nModel initialization: done\n",
        "Benchmark 1: setting up\nBenchmarking 5 things, 3 ms/op\nFAIL a b\n",
        "Status: ok\nError: none\n",
        '{"context": {}, "benchmarks": ["a"], "results": [{"mean": 1}]}',
        '[{"name": "threads", "value": 4}]\n{"a": {"b": {"value": 1, "doc": ""}}}\n[]\n{}',
        "| test | result |\n| --- | --- |\n| t/s | 5 |\n",
    ],
)
def test_other_output_is_not_taken_for_a_format(text):
    assert read(text) is None


@pytest.mark.parametrize("name", OUTPUTS)
def test_results_on_stdout_and_in_logcat_count_once(name):
    text = OUTPUTS[name]
    assert read(text, "", each_line(text, PREFIXES["logcat threadtime"])) == read(text)


def test_a_copy_that_lost_lines_counts_once_too():
    whole = line("a", 1) + line("a", 2) + line("a", 2)
    assert read(line("a", 2), whole) == read(whole, line("a", 2)) == read(whole)


def test_different_samples_from_two_outputs_are_all_kept():
    assert samples(read(line("a", 1), line("a", 2, "s"))) == {"a": [[1], [2000]]}


def test_a_tools_json_is_preferred_to_its_table():
    table, document = OUTPUTS["google-benchmark.console.txt"], OUTPUTS["google-benchmark.json"]
    assert read(table, document) == read(document + table) == read(document)


def test_duplicates_in_a_table_do_not_spoil_json_that_tells_them_apart():
    table = OUTPUTS["llama-bench.md"].replace("|       4 |", "|       1 |")
    both, alone = read(table, OUTPUTS["llama-bench.json"]), read(OUTPUTS["llama-bench.json"])
    assert (both.series, both.errors) == (alone.series, alone.errors)


def test_failed_tests_are_named_beside_the_json_of_those_that_passed():
    reading = read(OUTPUTS["androidx.json"], OUTPUTS["androidx.instrument.txt"])
    assert reading.series == read(OUTPUTS["androidx.json"]).series
    assert list(reading.errors) == ["Micro.broken"]


def test_each_dump_gives_its_rank():
    dump = OUTPUTS["torchrec.json"]
    reading = read(dump.replace('"rank": 1', '"rank": 0'), dump)
    assert [series.rank for series in reading.series if series.headline] == [0, 1]


@pytest.mark.parametrize("name", sorted(OUTPUTS.keys() - {"json-line.txt"}))
def test_the_json_line_is_read_beside_any_tool(name):
    alone = read(OUTPUTS[name])
    for reader in (None, alone.reader):
        both = read(OUTPUTS[name] + line("mine", 1), reader=reader)
        assert samples(both) == {"mine": [[1]]} | samples(alone)
        assert both.reader == alone.reader


def test_two_tools_are_both_read_and_both_bind():
    reading = read(OUTPUTS["tflite.txt"], OUTPUTS["onnxruntime.txt"])
    assert list(headlines(reading)) == ["inference", "onnxruntime inference"]
    with pytest.raises(UnusableOutputError, match="no onnxruntime results"):
        read(OUTPUTS["tflite.txt"], line("a", 1), reader=reading.reader)


def test_a_named_reader_leaves_other_formats_alone():
    both = OUTPUTS["tflite.txt"] + OUTPUTS["onnxruntime.txt"]
    assert read(both, reader="onnxruntime") == read(OUTPUTS["onnxruntime.txt"])


def test_a_silent_program_fails_under_the_reader_that_knew_it():
    with pytest.raises(UnusableOutputError, match="no json-line results"):
        read("", reader=read(line("a", 1)).reader)


def test_a_test_runner_with_no_numbers_does_not_stand_in_the_way():
    reading = read("INSTRUMENTATION_CODE: -1\n", line("a", 1))
    assert (reading.reader, reading.errors) == ("json-line", {})


def test_an_unknown_reader_is_told_the_nearest():
    with pytest.raises(DevbenchError, match="Did you mean 'llama-bench'"):
        read("", reader="lama_bench")


def test_each_match_of_a_pattern_is_a_sample():
    reading = read("took 1.5 ms\ntook 1,234.5 ms, took 2,5 ms\n", patterns=[TOOK])
    assert headlines(reading) == {"step": ("ms", "lower", [[1.5, 1234.5, 2.5]])}


@pytest.mark.parametrize("regex", [r"^took (\d+)$", r"bench +: took (\d+)"])
def test_a_pattern_may_ignore_or_use_the_logcat_tag(regex):
    text = each_line("took 5", PREFIXES["logcat threadtime"])
    assert samples(read(text, patterns=[Pattern("a", regex)])) == {"a": [[5]]}


def test_patterns_are_read_beside_a_tool_and_bind_with_it():
    text = OUTPUTS["onnxruntime.txt"] + "took 3 ms\n"
    reading = read(text, patterns=[TOOK])
    assert list(headlines(reading)) == ["step", "inference"]
    assert read(text, reader=reading.reader, patterns=[TOOK]) == reading
    assert list(samples(read(text, reader="patterns", patterns=[TOOK]))) == ["step"]


def test_a_pattern_that_matches_nothing_is_an_error():
    other = Pattern("other", r"other (\d+)")
    assert list(read("took 3 ms", patterns=[TOOK, other]).errors) == ["other"]
    with pytest.raises(UnusableOutputError, match="other: no output matches"):
        read(line("a", 1), patterns=[other])


@pytest.mark.parametrize(
    ("regex", "text", "cause"),
    [
        (r"took (\S+)", "took ages", "'ages' where a number belongs"),
        (r"took (\S+)", "took 1,234", "decimal comma or a thousands separator"),
        (r"took ([\d.]+)", "took 1.2e+06", "out of a longer number"),
        (r"([\d.]+) us", "1.2e+06 us", "out of a longer number"),
        (r"([\d.]+) us", "1,234.5 us", "out of a longer number"),
        (r"(\d+) ms", "12.5 ms", "out of a longer number"),
        (r"took ([\d.]+)", "took 12,5 ms", "out of a longer number"),
    ],
)
def test_a_pattern_never_gives_a_wrong_number(regex, text, cause):
    with pytest.raises(DevbenchError, match=cause):
        read(text, patterns=[Pattern("a", regex)])


def test_a_pattern_may_pick_a_column_of_a_csv_line():
    pattern = Pattern("a", r"^result,\d+,([\d.]+),")
    assert samples(read("result,4,125,7\n", patterns=[pattern])) == {"a": [[125]]}


def test_too_much_output_is_refused(monkeypatch):
    monkeypatch.setattr("devbench.readers.reading.MAX_BYTES", 2**20)
    with pytest.raises(UnusableOutputError, match="limit of 1 MiB"):
        read_output([" " * (2**20 + 1)])


def test_too_many_metrics_are_refused(monkeypatch):
    monkeypatch.setattr("devbench.readers.reading.MAX_METRICS", 2)
    assert read(line("a", 1) + line("b", 1))
    with pytest.raises(UnusableOutputError, match="limit of 2 metrics"):
        read(line("a", 1) + line("b", 1) + line("c", 1))


@pytest.mark.parametrize("before", ["", "log: "])
@pytest.mark.parametrize("depth", [101, 100_000])
def test_deep_nesting_is_refused(before, depth):
    with pytest.raises(UnusableOutputError, match="limit of 100 levels"):
        read(before + '{"a":' * depth + "1" + "}" * depth)
