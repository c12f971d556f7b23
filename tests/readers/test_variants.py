"""What the tools print with their less common options, and when something goes wrong."""

from itertools import permutations

import pytest

from tests.readers.examples import OUTPUTS, each_line, headlines, read, samples


@pytest.mark.parametrize("score", ["≈ 10⁻⁴", "? 10??", "≈ 0"])
def test_jmh_count_is_not_taken_for_a_score_too_small_to_print(score):
    reading = read(
        "Benchmark  Mode  Cnt   Score    Error  Units\n"
        f"A.tiny     avgt   25  {score}           ms/op\n"
        "A.small    avgt   25   0.002 ±  0.001  ms/op\n"
    )
    assert samples(reading) == {"A.small": [[0.002]]}
    assert "no score for A.tiny" in reading.notes[0]
    assert "A.small to under three digits" in reading.notes[1]


@pytest.mark.parametrize("error", ["± 0.250", "? 0.250", ""])
def test_jmh_class_named_like_a_go_benchmark_is_not_go(error):
    reading = read(
        "Benchmark           Mode  Cnt   Score   Error  Units\n"
        f"BenchmarkCopy.loop  avgt    2  12.500 {error}  ns/op\n"
    )
    assert (reading.reader, samples(reading)) == ("jmh", {"BenchmarkCopy.loop": [[12.5]]})


def test_google_time_rounded_to_zero_has_a_note():
    assert "under three digits" in read("BM_a  0.000 s  0.000 s  9000\n").notes[0]
    rows = "".join(f"BM_a_{name}  0.000 s  0.000 s  3\n" for name in ("mean", "median", "stddev"))
    assert "gives BM_a to under three digits" in read(rows).notes[0]


def test_go_names_a_benchmark_that_was_killed_after_another_had_failed():
    reading = read(
        "BenchmarkA-4 \t9\t5 ns/op\n--- FAIL: BenchmarkB\n"
        "BenchmarkC-4 \tsignal: killed\nFAIL\texample.com/x\t1.5s\n"
    )
    assert reading.errors == {
        "BenchmarkB-4": "the benchmark failed",
        "BenchmarkC-4": "signal: killed",
    }


def qualcomm(*lines):
    return read(each_line("\n".join(lines), "I 00:00:01.5 executorch:qnn_executor_runner.cpp:1] "))


def test_qualcomm_inputs_are_samples_and_their_total_is_not():
    run = (
        "Start inference (0)",
        "10 inference took 40.0 ms, avg 4.0 ms",
        "Start inference (1)",
        "10 inference took 60.0 ms, avg 6.0 ms",
        "Total 2 inference took 100.0 ms, avg 50.0 ms",
    )
    assert samples(qualcomm(*run, *run)) == {"inference": [[4, 6], [4, 6]]}


def test_qualcomm_without_inputs():
    reading = qualcomm("Model executed successfully.", "8 inferences took 24.0 ms, avg 3.0 ms")
    assert samples(reading) == {"inference": [[3]]}


def test_qualcomm_execution_that_was_timed_and_failed_is_an_error():
    failure = "Execution of method forward failed with status 0x1"
    reading = qualcomm("1 inference took 0.1 ms, avg 0.1 ms", f"assert failed: {failure}")
    assert reading.errors == {"inference": failure}


def test_tflite_options_stay_separate_and_keep_their_names_in_any_order():
    options = [
        "Use gpu: [1]\nAllow lower precision in gpu: [1]\n",
        "Use gpu: [1]\nAllow lower precision in gpu: [0]\n",
        "Use NNAPI: [1]\nNNAPI accelerator name: [npu]\n",
        "Use NNAPI: [1]\nNNAPI accelerator name: [dsp]\n",
    ]
    runs = [
        f"{text}Inference timings in us: Init: 9, Inference (avg): {time}\n"
        for time, text in enumerate(options, start=1)
    ]
    first, *others = (headlines(read("".join(order))) for order in permutations(runs))
    assert len(first) == len(options)
    assert all(other == first for other in others)


def test_a_count_of_requests_is_not_onnxruntime():
    assert read("Total inference requests: 12\n") is None


def test_pytest_row_of_a_failed_test_gives_no_number():
    failure = "FAILED tests/test_io.py::TestIO::test_write - assert 0 == 1\n"
    reading = read(OUTPUTS["pytest-benchmark.table.txt"] + failure)
    assert list(samples(reading)) == ["test_read[a b]"]
    assert reading.errors == {"test_io.py::TestIO::test_write": "assert 0 == 1"}


def measured(metric, identifier="Clock"):
    return (
        f"Test Case '-[App.UI testA]' measured [{metric}] average: 1.500, relative standard "
        "deviation: 9%, values: [1.0, 2.0], "
        f"performanceMetricID:com.apple.dt.XCTMetric_{identifier}\n"
    )


def test_xctest_gates_the_same_metrics_in_any_order():
    metrics = ["Duration (Load), s", "Clock Monotonic Time, s", "Memory Peak Physical (App), kB"]
    for order in permutations(metrics):
        assert set(headlines(read("".join(map(measured, order))))) == {
            "UI.testA Clock Monotonic Time",
            "UI.testA Duration (Load)",
            "UI.testA Memory Peak Physical (App)",
        }


def test_xctest_launch_is_known_by_its_identifier():
    reading = read(measured("Duration (FirstFrame), s", "ApplicationLaunch-FirstFrame.duration"))
    assert samples(reading) == {"UI.testA Duration (FirstFrame)": [[1], [2]]}


def test_xctest_crash_is_an_error_and_a_skip_a_note():
    reading = read(
        measured("Time, seconds")
        + "Test Case '-[App.UI testB]' skipped (0.1 seconds).\n"
        + "Test Case '-[App.UI testC]' started.\n"
        + "Restarting after unexpected exit, crash, or test timeout\n"
    )
    assert reading.errors == {"UI.testC": "the test crashed or timed out"}
    assert reading.notes == ["UI.testB was skipped: no reason given."]
