"""Every format, under the name of its reader.

A format is a function that looks at one output and tells a `Findings` what it sees there. Where a
tool has several, they are listed best first, and the first that holds numbers is used.
"""

from devbench.readers.formats import (
    action_benchmark,
    am_instrument,
    am_start,
    androidx_json,
    bencher,
    executor_runner,
    executorch_llm,
    go,
    google_benchmark_console,
    google_benchmark_json,
    hyperfine,
    instruction_counts,
    jmh,
    json_line,
    llama_bench,
    observer,
    onnxruntime,
    pytest_benchmark,
    pytorch_v3,
    speed_benchmark_torch,
    tflite,
    torchrec,
    xctest,
)

JSON_LINE = "json-line"

READERS = {
    JSON_LINE: [json_line.read],
    "pytorch-observer": [observer.read, speed_benchmark_torch.read],
    "torchrec": [torchrec.read_dumps, torchrec.read_text],
    "instruction-counts": [instruction_counts.read],
    "pytorch-v3": [pytorch_v3.read],
    "executorch-llm": [executorch_llm.read_report, executorch_llm.read_stamps],
    "executor-runner": [executor_runner.read],
    "llama-bench": [llama_bench.read_json, llama_bench.read_csv, llama_bench.read_markdown],
    "tflite": [tflite.read],
    "onnxruntime": [onnxruntime.read],
    "androidx": [androidx_json.read, am_instrument.read],
    "am-start": [am_start.read],
    "xctest": [xctest.read],
    "google-benchmark": [
        google_benchmark_json.read,
        google_benchmark_console.read_csv,
        google_benchmark_console.read,
    ],
    "hyperfine": [hyperfine.read_json, hyperfine.read_console],
    "pytest-benchmark": [pytest_benchmark.read_json, pytest_benchmark.read_table],
    "go": [go.read],
    "jmh": [jmh.read_json, jmh.read_table],
    "github-action-benchmark": [action_benchmark.read],
    "bencher": [bencher.read],
}
