"""Where a format invites a wrong number or a wrong name."""

import json

import pytest

from devbench.readers import UnusableOutputError
from tests.readers.examples import OUTPUTS, headlines, line, read, samples


def edited(name, old, new):
    assert old in OUTPUTS[name]
    return OUTPUTS[name].replace(old, new)


def google(*rows):
    return {"benchmarks": [{"real_time": 5.0, "time_unit": "ns"} | row for row in rows]}


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (edited("am-start.txt", "TotalTime: 512", "TotalTime: 0"), "timed no launch"),
        (edited("am-start.txt", "Status: ok", "Status: timeout"), "timeout"),
        ("Starting: Intent { cmp=a/.B }\nError: Activity class {a/.B} does not exist.\n", "exist"),
        (edited("tflite.txt", "(avg): 2512.5", "(avg): 0"), "no inference"),
        (OUTPUTS["tflite.txt"] + "ERROR: Benchmarking failed.\n", "benchmarking failed"),
        (OUTPUTS["tflite.txt"].partition("INFO: count=50")[0], "stops before its timings"),
        (edited("onnxruntime.txt", "12.5 ms", "-nan ms"), "no inference"),
        ("Session creation time cost: 0.25 s\n", "stops before"),
        (edited("executorch-llm.txt", 'eval_end_ms":5100', 'eval_end_ms":0'), "no tokens"),
        ("I 00:00:01 executorch:executor_runner.cpp:1] Model executed successfully.\n", "no time"),
        ("Starting benchmark.\nRunning warmup runs.\n", "ran to its end"),
        (google({"name": "a", "real_time": 0, "skipped": True, "skip_message": "no NPU"}), "NPU"),
        (google({"name": "a", "real_time": float("nan")}), "no finite number"),
        (google({"name": ["a"]}), "benchmarks.0.name"),
        (OUTPUTS["google-benchmark.csv"].partition('"BM')[0], "no usable number"),
        ("Error: Command 'a b' terminated with non-zero exit code 1.\n", "other than 0"),
        ("| model | test | t/s |\n| --- | --- | --- |\n", "llama-bench"),
        ("goos: linux\ngoarch: arm64\nPASS\n", "no usable number"),
        ("INSTRUMENTATION_RESULT: shortMsg=Process crashed.\nINSTRUMENTATION_CODE: 0\n", "crashed"),
        ("INSTRUMENTATION_FAILED: com.example/Runner\n", "com.example/Runner"),
        (line("a", "fast"), "'fast' where a number belongs"),
        (line("a", True), "True where a number belongs"),
        (line("a", None), "no finite number"),
        (line("a", 10**400), "no finite number"),
        (line("", 1), "no name"),
        (line("a", 1, better="up"), "'lower' or 'higher'"),
        (line("a", 1, better="lower") + line("a", 1, better="higher"), "both lower and higher"),
        (line("a", 1) + line("a", 1, "MB"), "both in 'ms' and in 'MB'"),
        (OUTPUTS["llama-bench.jsonl"].replace("abc1234", "def5678", 1), "several builds"),
        (
            OUTPUTS["instruction-counts.json"] + edited("instruction-counts.json", "0123", "9999"),
            "not comparable",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_output_that_gives_no_trustworthy_number_is_refused(output, cause):
    with pytest.raises(UnusableOutputError, match=cause):
        read(output)


def test_each_metric_has_its_own_direction():
    """A rate and a time in one file are better in opposite ways.

    https://github.com/benchmark-action/github-action-benchmark/issues/365
    """
    reading = read(line("decode", 40, "tokens/s") + line("latency", 25) + line("loss", 1, ""))
    assert [series.better for series in reading.series] == ["higher", "lower", None]


@pytest.mark.parametrize(
    ("output", "places"),
    [
        (
            google({"name": "x", "family_index": 0}, {"name": "x", "family_index": 1}),
            "row 1 and row 2",
        ),
        (google(*[{"name": "x", "repetition_index": 0}] * 2), "row 1 and row 2"),
        ("BM_x  900 ns  900 ns  1000\nBM_x  9 ns  9 ns  100000\n", "line 1 and line 2"),
        (
            [{"name": "x", "unit": "ms", "value": value} for value in (900, 9)],
            "entry 1 and entry 2",
        ),
        ({"results": [{"command": "x", "mean": 1}] * 2}, "result 1 and result 2"),
        ('{"x": {"latency": {"value": 900}}, "x": {"latency": {"value": 9}}}', "first and the sec"),
        (edited("llama-bench.md", "|       4 |", "|       1 |"), "line 3 and line 5"),
    ],
)
def test_two_results_with_one_name_are_an_error_that_names_both(output, places):
    """Pooled or overwritten, they would show a gain that never was.

    https://github.com/Bodigrim/tasty-bench/issues/9
    """
    with pytest.raises(UnusableOutputError, match=f"two results have this name, .*{places}"):
        read(output)


def test_duplicates_do_not_take_the_other_results_with_them():
    reading = read([{"name": name, "unit": "ms", "value": 1} for name in "xyx"])
    assert (list(samples(reading)), list(reading.errors)) == (["y"], ["x"])


@pytest.mark.parametrize("kind", ["json", "jsonl", "csv", "md"])
def test_llama_bench_rows_that_differ_only_in_threads_stay_separate(kind):
    """The parameters that tell rows apart are part of their names."""
    reading = read(OUTPUTS[f"llama-bench.{kind}"])
    assert list(headlines(reading)) == ["tg32 threads=1", "tg32 threads=4"]


def test_llama_bench_names_hold_no_folder_and_no_parameter_that_is_constant():
    row = json.loads(OUTPUTS["llama-bench.json"])[0]
    rows = [row, row | {"model_filename": "/else/where/big.gguf"}, row | {"n_prompt": 8}]
    assert list(headlines(read(rows))) == ["tg32 model=tiny", "tg32 model=big", "pp8+tg32"]


def test_paths_are_cut_to_what_tells_them_apart():
    commands = ["/tmp/a1/old/app --in=/tmp/a1/x", "/tmp/a1/new/app --in=/tmp/a1/x", "ls /tmp/a1/y"]
    reading = read({"results": [{"command": command, "mean": 1} for command in commands]})
    assert list(samples(reading)) == ["old/app --in=a1/x", "new/app --in=a1/x", "ls y"]
    assert list(samples(read(google({"name": "BM_Load//tmp/a1/net.bin"})))) == ["BM_Load/net.bin"]


def test_names_are_one_printable_line_and_stay_unique_when_cut():
    names = ["a\n\x1b[31m\ud800b", "x" * 5000 + "1", "x" * 5000 + "2"]
    first, second, third = samples(read("".join(line(name, 1) for name in names)))
    assert first == "a [31m b"
    assert len(second) == len(third) == 300


def test_an_accent_is_the_same_however_it_is_encoded():
    assert samples(read(line("caf\u00e9", 1) + line("cafe\u0301", 2))) == {"caf\u00e9": [[1, 2]]}


def test_the_order_of_parameters_does_not_change_a_name():
    for params in ('"size": "10", "keys": "int"', '"keys": "int", "size": "10"'):
        reading = read(edited("jmh.json", '"size": "10"', params))
        assert "Maps.get keys=int size=10" in samples(reading)


def test_a_unit_that_changes_is_converted():
    assert headlines(read(line("a", 990, "us") + line("a", 1.5))) == {
        "a": ("us", "lower", [[990, pytest.approx(1500)]])
    }


def test_non_finite_samples_are_dropped():
    text = line("a", float("inf")) + line("a", -2) + '{"metric": "a", "value": -nan, "unit": "ms"}'
    reading = read(text)
    assert samples(reading) == {"a": [[-2]]}
    assert reading.notes == ["Samples of a that are not finite numbers were left out."]


def test_aggregates_stand_in_by_their_median():
    rows = [
        {"name": f"a_{n}", "real_time": t} for n, t in (("mean", 7), ("median", 5), ("stddev", 1))
    ]
    assert samples(read(google(*rows))) == {"a": [[5]], "a mean": [[7]]}


def test_tabular_counters_take_their_names_from_the_latest_heading():
    heading = "Benchmark  Time  CPU  Iterations  {}\n"
    text = heading.format("hits") + "a  5 ns  5 ns  9  2k\n"
    text += heading.format("misses") + "b  6 ns  6 ns  9  3m\n"
    assert samples(read(text)).items() >= {"a hits": [[2000]], "b misses": [[0.003]]}.items()


def test_a_total_of_executions_is_divided_by_their_number():
    reading = read("Model executed successfully 4 time(s) in 50.000000 ms.\n")
    assert samples(reading) == {"inference": [[12.5]]}


def test_generations_after_one_load_are_one_process():
    text = edited("executorch-llm.report.txt", "0.000000 (seconds)", "1.250000 (seconds)")
    assert samples(read(text * 2))["decode"] == [[20, 20]]


def test_observer_summaries_and_the_older_nested_form():
    summary = {"type": "NET", "metric": "latency", "unit": "ms", "summary": {"mean": 7, "p50": 5}}
    nested = {"load": {"time": {"value": "3", "unit": "ms"}}}
    reading = read(f"PyTorchObserver {json.dumps(summary)}\nCaffe2Observer {json.dumps(nested)}\n")
    assert samples(reading) == {"NET latency": [[5]], "NET latency mean": [[7]], "load time": [[3]]}


def test_tflite_runs_of_different_models_are_not_pooled():
    reading = read(OUTPUTS["tflite.txt"] + edited("tflite.txt", "net.tflite", "big.tflite"))
    assert list(headlines(reading)) == ["inference graph=net.tflite", "inference graph=big.tflite"]


def test_a_run_that_the_tflite_app_sums_up_again_counts_once():
    again = "Average inference timings in us: Warmup: 9000, Init: 700, Inference: 2512.5Overall\n"
    assert read(OUTPUTS["tflite.txt"] + again) == read(OUTPUTS["tflite.txt"])


def test_warm_starts_are_not_pooled_with_cold_ones():
    warm = edited("am-start.txt", "COLD", "WARM").replace("512", "90")
    assert headlines(read(OUTPUTS["am-start.txt"] + warm * 2)) == {
        "com.example/.Main TotalTime": ("ms", "lower", [[512]]),
        "com.example/.Main warm TotalTime": ("ms", "lower", [[90, 90]]),
    }


def test_am_instrument_without_raw_mode_takes_names_from_the_summary():
    lines = OUTPUTS["androidx.instrument.txt"].splitlines(keepends=True)
    assert list(headlines(read("".join(lines[3:10])))) == ["Micro.parse"]


def test_a_trace_section_that_never_ran_is_no_speed_up():
    metrics = {"parseSumMs": {"runs": [0, 0]}, "drawSumMs": {"runs": [4, 0]}}
    benchmark = {"name": "open", "className": "a.Macro", "metrics": metrics}
    reading = read({"context": {"build": {}}, "benchmarks": [benchmark]})
    assert samples(reading) == {"Macro.open drawSumMs": [[4, 0]]}
    assert reading.errors == {"Macro.open parseSumMs": "the trace has no such section"}


def test_hyperfine_leaves_out_the_runs_that_failed():
    result = {"command": "x", "mean": 2, "times": [3, 0.1, 3], "exit_codes": [0, None, 0]}
    reading = read({"results": [result]})
    assert samples(reading) == {"x": [[3], [3]]}
    assert reading.errors == {"x": "was killed in 1 of 3 runs"}


def test_go_names_the_package_only_where_it_must():
    package = "goos: linux\npkg: example.com/{}\nBenchmarkA 9 5 ns/op\nBenchmark{} 9 5 ns/op\n"
    reading = read(package.format("x", "X") + package.format("y", "Y"))
    assert list(samples(reading)) == [
        "BenchmarkA (x)",
        "BenchmarkX",
        "BenchmarkA (y)",
        "BenchmarkY",
    ]


def test_go_events_are_put_back_together():
    pieces = OUTPUTS["go.txt"].replace("\t", "\t\0").split("\0")
    events = "".join(json.dumps({"Action": "output", "Output": piece}) + "\n" for piece in pieces)
    assert read(events) == read(OUTPUTS["go.txt"])


def test_go_takes_a_direction_from_unit_metadata():
    reading = read("Unit score/op better=higher\nBenchmarkA-2 \t 9\t 5 score/op\n")
    assert headlines(reading) == {"BenchmarkA-2 score/op": ("score/op", "higher", [[5]])}


def test_instruction_counts_define_themselves():
    assert read(OUTPUTS["instruction-counts.json"]).definition == "version=0 md5=0123abcd"
