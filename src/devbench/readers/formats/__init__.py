"""Every format, under the name of its reader.

A format is a function that looks at one output and tells a `Findings` what it sees there. Where a
tool has several, they are listed best first, and the first that holds numbers is used.
"""

from devbench.readers.formats import (
    action_benchmark,
    am_start,
    androidx,
    bencher,
    catch2,
    executorch,
    flutter,
    ggml,
    go,
    google_benchmark,
    hyperfine,
    inspector,
    instruction_counts,
    jmh,
    json_line,
    litert_lm,
    llama_bench,
    ncnn_mnn,
    observer,
    onnxruntime,
    pytest_benchmark,
    pytorch_v3,
    rust,
    tflite,
    torchrec,
    xctest,
)

JSON_LINE = "json-line"

READERS = {
    JSON_LINE: [json_line.read],
    "pytorch-observer": [observer.read_lines, observer.read_summary],
    "torchrec": [torchrec.read_dumps, torchrec.read_text],
    "instruction-counts": [instruction_counts.read],
    "pytorch-v3": [pytorch_v3.read],
    "executorch-llm": [
        executorch.read_llm_report,
        executorch.read_llm_stamps,
        executorch.read_threads,
    ],
    "executor-runner": [executorch.read_runner, executorch.read_threads],
    "llama-bench": [llama_bench.read_json, llama_bench.read_csv, llama_bench.read_markdown],
    "tflite": [tflite.read, tflite.read_work],
    "onnxruntime": [onnxruntime.read, onnxruntime.read_work],
    "androidx": [androidx.read_json, androidx.read_instrumentation, androidx.read_summary],
    "am-start": [am_start.read],
    "xctest": [xctest.read],
    "google-benchmark": [
        google_benchmark.read_json,
        google_benchmark.read_csv,
        google_benchmark.read_console,
    ],
    "hyperfine": [hyperfine.read_json, hyperfine.read_console],
    "pytest-benchmark": [pytest_benchmark.read_json, pytest_benchmark.read_table],
    "go": [go.read],
    "jmh": [jmh.read_json, jmh.read_table],
    "github-action-benchmark": [action_benchmark.read],
    "bencher": [bencher.read],
    "onnxruntime-profile": [onnxruntime.read_profile, onnxruntime.read_work],
    "llama-perf": [ggml.read_llama, ggml.read_llama_cli],
    "whisper-cpp": [ggml.read_whisper],
    "litert-lm": [litert_lm.read, litert_lm.read_cli],
    "ncnn": [ncnn_mnn.read_ncnn],
    "mnn": [ncnn_mnn.read_mnn],
    "executorch-inspector": [inspector.read],
    "flutter": [flutter.read],
    "criterion": [rust.read_criterion],
    "libtest": [rust.read_libtest],
    "catch2": [catch2.read_xml, catch2.read_console],
    "mnn-llm": [ncnn_mnn.read_mnn_llm],
}
"""Of two readers that give one name, the earlier keeps it. So a new one goes last."""

PRINTED_BY = {"llama-perf": "llama-bench"}
"""A library's lines are not read beside those of the benchmark tool that called it."""
