"""What each format's example holds."""

import re

import pytest

from devbench.readers import reader_names
from tests.readers.examples import OUTPUTS, headlines, read, samples
from tests.rig.needs import ROOT


def lower(unit, *processes):
    return unit, "lower", list(processes)


def higher(unit, *processes):
    return unit, "higher", list(processes)


LLM = {"prefill": higher("tokens/s", [100]), "decode": higher("tokens/s", [20])}
LLAMA_RAW = {"tg32 threads=1": higher("t/s", [10, 10]), "tg32 threads=4": higher("t/s", [32, 32])}
LLAMA_MEANS = {"tg32 threads=1": higher("t/s", [10]), "tg32 threads=4": higher("t/s", [32])}
HEADLINES = {
    "am-start.txt": {"com.example/.Main TotalTime": lower("ms", [512])},
    "androidx.instrument.txt": {
        "Micro.parse": lower("ns", [1.1e7]),
        "Macro.start timeToInitialDisplayMs": lower("ms", [405.5]),
    },
    "androidx.json": {
        "Micro.parse": lower("ns", [1e7, 1.2e7]),
        "Macro.start[mode=COLD] timeToInitialDisplayMs": lower("ms", [400.5], [410.5]),
        "Macro.start[mode=WARM] timeToInitialDisplayMs": lower("ms", [90.5, 91.5]),
        "Macro.scroll frameDurationCpuMs": lower("ms", [7, 8, 9]),
        "Macro.scroll frameDurationCpuMs p99": lower("ms", [9]),
        "Macro.scroll frameOverrunMs": lower("ms", [-9, -8, -7]),
    },
    "androidx.summary.txt": {
        "Start.cold[mode=None] timeToInitialDisplayMs": lower("ms", [1370.5]),
        "Start.cold[mode=None] JIT compilingSumMs": lower("ms", [41]),
        "Feed.scroll frameDurationCpuMs": lower("ms", [4.5]),
        "Feed.scroll frameDurationCpuMs p99": lower("ms", [12.5]),
        "Feed.scroll frameOverrunMs": lower("ms", [-7.5]),
        "Feed.scroll frameOverrunMs p99": lower("ms", [3.5]),
        "Micro.parse": lower("ns", [12345]),
    },
    "litert-lm.cli.txt": LLM | {"first token": lower("s", [0.69])},
    "mnn-llm.txt": LLM,
    "ncnn.llm.txt": {"tiny_prefill": lower("ms", [2048]), "tiny_decode": lower("ms", [25])},
    "bencher.json": {"parse latency": lower("ns", [3400]), "binary file-size": lower("B", [9000])},
    "executor-runner.txt": {"inference": lower("ms", [12, 10])},
    "executorch-llm.report.txt": LLM | {"first token": lower("s", [0.1])},
    "executorch-llm.txt": LLM | {"first token": lower("ms", [100])},
    "github-action-benchmark.json": {
        "Free memory": higher("MB", [150]),
        "Load": ("%", None, [[50]]),
        "Parse": lower("ms", [1.5]),
    },
    "go.txt": {"BenchmarkEncode/size=64-8": lower("ns/op", [125.5, 126.5])},
    "google-benchmark.console.txt": {
        "BM_Sort<int, long>/64": lower("ns", [8.5, 9.5]),
        "running_mean": lower("us", [120]),
    },
    "google-benchmark.csv": {"BM_Sort<int, long>/64": lower("ms", [0.0625, 0.0675])},
    "google-benchmark.json": {"BM_Copy/64": lower("ns", [8.5, 9.5])},
    "hyperfine.2.console.txt": {"gzip -k in": lower("ms", [250.5])},
    "hyperfine.2.json": {"pack": lower("s", [0.24], [0.26])},
    "hyperfine.console.txt": {"gzip -k in": lower("µs", [250.5])},
    "hyperfine.json": {"gzip -k in": lower("s", [0.24], [0.26])},
    "instruction-counts.json": {
        "Pointwise/add Eager C++ threads=1 counts": lower("instructions", [5000, 5100])
    },
    "jmh.json": {
        "Maps.get size=10": lower("ns/op", [4, 5], [5, 6]),
        "Maps.put": lower("us/op", [2.5]),
    },
    "jmh.table.txt": {
        "Maps.get size=10": lower("ns/op", [5.125]),
        "Maps.put": higher("ops/s", [1200.5]),
    },
    "json-line.txt": {"decode": lower("ms", [41.2, 41.8]), "score": higher("points", [0])},
    "llama-bench.csv": LLAMA_MEANS,
    "llama-bench.json": LLAMA_RAW,
    "llama-bench.jsonl": LLAMA_RAW,
    "llama-bench.md": LLAMA_MEANS,
    "onnxruntime-profile.json": {"model_run": lower("us", [75, 55])},
    "onnxruntime.txt": {"inference": lower("ms", [12.5])},
    "pytest-benchmark.json": {
        "test_io.py::test_read[a/b]": lower("s", [0.002, 0.003]),
        "test_io.py::test_write": lower("s", [0.004]),
    },
    "pytest-benchmark.table.txt": {
        "test_read[a b]": lower("us", [2.5]),
        "test_write": lower("us", [4000.5]),
    },
    "pytorch-observer.plain.txt": {"NET latency": lower("ms", [12.5])},
    "pytorch-observer.txt": {"NET latency": lower("us", [1.5e6, 9e5])},
    "pytorch-v3.json": {
        "mv3 xnnpack latency(ms) method=forward": lower("ms", [4.5, 4.75]),
        "mv3 xnnpack latency(ms) method=load": lower("ms", [9.5]),
        "mv3 tokens_per_sec": higher("tokens/sec", [70]),
    },
    "tflite.litert.txt": {"inference": lower("ms", [2.51])},
    "tflite.txt": {"inference": lower("us", [2512.5])},
    "torchrec.json": {"sparse gpu runtime p50": lower("ms", [20.5])},
    "torchrec.lines.txt": {
        "regroup B=512 device=cuda runtime p90": lower("ms", [2.5]),
        "regroup B=1024 device=cuda runtime p90": lower("ms", [4.75]),
    },
    "torchrec.pretty.txt": {"sparse gpu runtime p90": lower("ms", [22.5])},
    "torchrec.table.md": {"sparse gpu runtime p50": lower("ms", [20.5])},
    "catch2.console.txt": {
        "Fibonacci / fib 10": lower("ns", [398.761]),
        "a benchmark whose name is much longer than its column is wide, and wraps thrice over "
        "the lines": lower("us", [3.97093]),
        "Fibonacci / inner / fib 10": lower("ns", [358.248]),
    },
    "catch2.xml": {"fib 10": lower("ns", [339.731])},
    "criterion.txt": {
        "fib 10": lower("µs", [1.25]),
        "a group with a long name/copy/1024": lower("ns", [250]),
    },
    "executorch-inspector.txt": {"Method::execute": lower("ms", [0.8])},
    "flutter.json": {
        "average_frame_build_time_millis": lower("ms", [3.5]),
        "99th_percentile_frame_build_time_millis": lower("ms", [4]),
        "average_frame_rasterizer_time_millis": lower("ms", [6.25]),
    },
    "libtest.txt": {"codec::sum": lower("ns", [1234])},
    "litert-lm.txt": {
        "prefill": higher("tokens/s", [128]),
        "decode": higher("tokens/s", [20]),
        "first token": lower("s", [0.55]),
    },
    "llama-perf.cli.txt": {
        "prompt eval": higher("tokens/s", [120.5]),
        "eval": higher("tokens/s", [20.5]),
    },
    "llama-perf.txt": {"prompt eval": higher("tokens/s", [120]), "eval": higher("tokens/s", [20])},
    "mnn.txt": {"detect.mnn": lower("ms", [12.5])},
    "ncnn.txt": {"detect": lower("ms", [12.5]), "detect_int8": lower("ms", [7.25])},
    "whisper-cpp.txt": {
        "encode time": lower("ms", [800.5]),
        "decode time": lower("ms", [60.25]),
        "total time": lower("ms", [950]),
    },
    "xctest.txt": {
        "Speed.testParse Clock Monotonic Time": lower("s", [0.0013, 0.0014]),
        "Speed.testParse Accuracy": higher("%", [91]),
    },
}
ERRORS = {
    "catch2.xml": {"throws": "Unknown exception"},
    "libtest.txt": {"bad": "the benchmark failed"},
    "androidx.instrument.txt": {"Micro.broken": "java.lang.IllegalStateException: no model"},
    "go.txt": {
        "BenchmarkLoad/big-8": "codec_test.go:6: no model",
        "BenchmarkDecode-8": "panic: boom",
    },
    "google-benchmark.console.txt": {"BM_Load": "no model"},
    "google-benchmark.csv": {"BM_Load": "no model"},
    "google-benchmark.json": {"BM_Load": "no model"},
    "hyperfine.2.console.txt": {"false": "exited with a status other than 0"},
    "hyperfine.2.json": {"false (n = 7)": "exited with status 1 in 1 of 1 runs"},
    "hyperfine.console.txt": {"false": "exited with a status other than 0"},
    "hyperfine.json": {"false (n = 7)": "exited with status 1 in 1 of 1 runs"},
    "jmh.table.txt": {"Maps.clear": "the benchmark threw an exception"},
    "xctest.txt": {"Speed.testWrong": "the test failed"},
}


@pytest.mark.parametrize("name", OUTPUTS)
def test_the_format_is_detected_and_read(name):
    reading = read(OUTPUTS[name])
    assert reading.reader == name.partition(".")[0]
    assert headlines(reading) == HEADLINES[name]
    assert reading.errors == ERRORS.get(name, {})
    assert read(OUTPUTS[name], reader=reading.reader) == reading


@pytest.mark.parametrize(
    ("name", "metric", "values"),
    [
        ("androidx.json", "Micro.parse allocationCount", [0]),
        ("androidx.json", "Macro.scroll frameOverrunMs", [-9, -8, -7]),
        ("androidx.instrument.txt", "Micro.parse min", [1e7]),
        ("criterion.txt", "a group with a long name/copy/1024 throughput", [3.8147]),
        ("executorch-inspector.txt", "op native_call_add.out", [0.75]),
        ("flutter.json", "frame_build_times", [3000, 4000]),
        ("executorch-llm.txt", "first token", [100]),
        ("go.txt", "BenchmarkEncode/size=64-8 MB/s", [510, 506]),
        ("google-benchmark.console.txt", "BM_Sort<int, long>/64 bytes_per_second", [1000, 1536]),
        ("google-benchmark.console.txt", "BM_Sort<int, long>/64 hits", [1500, 900]),
        ("onnxruntime.txt", "inference p50", [0.0124]),
        ("pytorch-observer.txt", "ID_0_Conv_conv1 latency", [310]),
        ("tflite.txt", "inference min", [2400]),
        ("tflite.txt", "op CONV_2D", [2.25]),
        ("torchrec.table.md", "sparse qps p90", [1600]),
    ],
)
def test_what_does_not_gate_is_kept(name, metric, values):
    assert samples(read(OUTPUTS[name]))[metric] == [values]


@pytest.mark.parametrize("name", sorted(OUTPUTS.keys() - {"json-line.txt"}))
def test_each_run_in_a_saved_file_is_a_process(name):
    once, twice = read(OUTPUTS[name]), read(OUTPUTS[name] * 2)
    assert samples(twice) == {metric: runs * 2 for metric, runs in samples(once).items()}
    assert twice.errors == once.errors


def test_json_lines_do_not_show_where_a_run_ends():
    assert samples(read(OUTPUTS["json-line.txt"] * 2))["decode"] == [[41.2, 41.8, 41.2, 41.8]]


def test_every_reader_has_an_example():
    assert {name.partition(".")[0] for name in OUTPUTS} == set(reader_names()) - {"patterns"}


def test_the_manual_lists_every_reader():
    manual = (ROOT / "docs/formats.md").read_text(encoding="utf-8")
    assert sorted(re.findall(r"^\| `([\w-]+)` \|", manual, re.MULTILINE)) == reader_names()
