"""Outputs whose numbers were read rightly, and once got a wrong verdict even so."""

import json

import pytest

from devbench.jobs.saved_results import compare, open_results
from devbench.measure.matching import KnownNames
from devbench.readers import UnusableOutputError
from devbench.results import stored
from devbench.results.units import factor
from devbench.system.errors import DevbenchError
from tests.judge.build import metric
from tests.measure.scripted import verdicts
from tests.readers.examples import OUTPUTS, line, read, samples
from tests.readers.test_misread import paired
from tests.rig import needs


def sample(name):
    return needs.shared(f"misjudged/{name}")


def moved(judgement):
    rows = judgement.where(lambda verdict: verdict.moved)
    return {row.metric.name: row.verdict for row in rows}


@pytest.fixture
def saved(tmp_path):
    """Opens these texts or bytes as files that somebody saved."""

    def open_saved(*contents):
        paths = [tmp_path / f"{number}.txt" for number in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_results(*paths)

    return open_saved


@pytest.mark.parametrize(
    ("base", "head", "slower"),
    [
        ("macro-section-base.json", "macro-section-3x.json", "firstPreviewFrameFirstMs"),
        ("macro-scroll-base.json", "macro-scroll-all-late.json", "scrollFeed frameOverrunMs"),
        ("flutter-base.json", "flutter-janky.json", "99th_percentile_frame_rasterizer_time_millis"),
        ("whisper-base.txt", "whisper-prompt-2x.txt", "prompt time"),
        ("whisper-old.txt", "whisper-moved.txt", "total time"),
        ("criterion-three-crates.txt", "criterion-three-crates-one-3x.txt", "parse/small (json)"),
        ("go-one-package.txt", "go-namesake-added-2x.txt", "BenchmarkMarshal-8"),
    ],
)
def test_each_slowdown_is_one_regression(tmp_path, base, head, slower):
    judgement = paired(tmp_path, sample(base).read_text(), sample(head).read_text())
    (name,) = (name for name, verdict in moved(judgement).items() if verdict == "regressed")
    assert (judgement.status, name.endswith(slower)) == ("regressed", True)


@pytest.mark.parametrize(
    ("base", "head", "work"),
    [
        ("macro-scroll-base.json", "macro-scroll-2-frames.json", ("60", "2")),
        (
            "ort-nnapi-base.txt",
            "ort-nnapi-few-nodes.txt",
            ("131 of 140 (NNAPI)", "4 of 140 (NNAPI)"),
        ),
    ],
)
def test_less_work_is_no_improvement(tmp_path, base, head, work):
    judgement = paired(tmp_path, sample(base).read_text(), sample(head).read_text())
    (doubt,) = judgement.doubts
    assert (doubt.facts["base"], doubt.facts["head"]) == work
    assert (judgement.status, moved(judgement)) == ("not-checked", {})


def test_every_layer_is_the_same_work_however_it_is_spelled(tmp_path):
    texts = (
        sample(name).read_text() for name in ("llama-ngl-99.json", "llama-ngl-all-faster.json")
    )
    judgement = paired(tmp_path, *texts)
    assert (judgement.status, moved(judgement)["pp512"]) == ("passed", "improved")


def test_the_files_of_two_phones_are_kept_apart():
    files = sample("macro-phone-a.json"), sample("macro-phone-b.json")
    assert len({result.device.model for result in open_results(*files).results}) == 2
    judgement = compare(*map(open_results, files))
    assert (judgement.status, list(verdicts(judgement).values())) == (
        "not-checked",
        ["incomparable"],
    )


def test_figures_after_printed_lines_and_a_stray_byte_are_read():
    found = samples(read(sample("criterion-bencher-split.txt").read_text()))
    assert found == {"tile/decode": [[6420]], "tile/encode": [[18950]]}
    (result,) = open_results(sample("criterion-stray-byte.txt")).results
    assert [(one.unit, one.launches) for one in result.metrics] == [("µs", [[41.25]])]
    assert "Line 1 of criterion-stray-byte.txt has a byte" in result.reasons[0].facts["text"]


def go(cpu="A", **packages):
    return "".join(
        f"goos: linux\npkg: shop/{name}\ncpu: {cpu}\nBenchmarkPut-8\t100\t{time} ns/op\n"
        for name, time in packages.items()
    )


def catch2(**cases):
    tests = "".join(
        f'<TestCase name="{name}"><BenchmarkResults name="put"><mean value="{time}"/>'
        "</BenchmarkResults></TestCase>"
        for name, time in cases.items()
    )
    return f'<Catch2TestRun name="c">{tests}</Catch2TestRun>\n'


def running(crate):
    return f"     Running benches/{crate}.rs (target/release/deps/{crate}-0123456789abcdef)\n"


def estimate(time, name="put"):
    return f"{name}   time:   [{time} ns {time} ns {time} ns]\n"


def bench(time):
    return f"running 1 test\ntest put ... bench: {time} ns/iter (+/- 1)\n"


def criterion(**crates):
    return "".join(running(name) + estimate(time) for name, time in crates.items())


def libtest(**crates):
    return "".join(running(name) + bench(time) for name, time in crates.items())


def xctest(**modules):
    return "".join(
        f"Test Case '-[{name}.A testPut]' measured [Time, seconds] average: 1, values: [{time}]\n"
        for name, time in modules.items()
    )


@pytest.mark.parametrize("tool", [go, catch2, criterion, libtest, xctest])
def test_a_namesake_that_comes_or_goes_renames_nothing(tool, tmp_path, saved):
    one, two = tool(cart=200), tool(auth=900, cart=400)
    judgement = paired(tmp_path, one, two)
    (name,) = samples(read(one))
    assert sorted(verdicts(judgement).values()) == ["new", "regressed"]
    assert moved(judgement) == {name: "regressed"}
    assert moved(compare(saved(one, one, one), saved(two, two, two))) == {name: "suspect"}
    assert list(moved(compare(saved(two, two, two), saved(one, one, one))).values()) == ["improved"]
    # The next run has the namesakes on both sides, and knows the names from its baseline.
    later = KnownNames(judgement.parts[0].results[0].metrics).in_reading(read(two))
    assert samples(later)[name] == [[400]]


def test_two_things_that_once_had_one_name_do_not_share_it():
    known = KnownNames(metric([], "put").model_copy(update={"identity": it}) for it in "ab")
    assert known.kept({"put (a)": "a", "put (b)": "b"}) == {"put (a)": "put"}


@pytest.mark.parametrize(
    ("row", "log"),
    [(estimate, "Benchmarking put: Analyzing\n"), (bench, "")],
    ids=["criterion", "libtest"],
)
def test_the_crates_that_cargo_names_on_stderr_tell_namesakes_apart(row, log):
    reading = read(row(100) + row(900), running("a") + log + running("b") + log)
    assert samples(reading) == {"put (a)": [[100]], "put (b)": [[900]]}


def test_namesakes_of_unknown_crates_are_numbered_and_appended_runs_are_not():
    one = estimate(100) + estimate(5, "get")
    assert samples(read(one * 2))["put"] == [[100], [100]]
    assert samples(read(one + estimate(900))) == {"put": [[100]], "get": [[5]], "put #2": [[900]]}


def test_a_summarys_tests_are_apart_whatever_they_are_called():
    row = "\n  startupMs   min 1.0,   median {}.0,   max 9.0\n  Traces: Iteration 0\n".format
    found = samples(read("Start_with no profile" + row(5) + "Start_with one" + row(3)))
    assert found["Start.with no profile startupMs"] == [[5]]
    assert found["Start.with one startupMs"] == [[3]]


def test_what_catch2_generates_is_not_pooled():
    text = catch2(a=1, b=9).replace('name="b"', 'name="a"')
    assert samples(read(text)) == {"put": [[1]], "put #2": [[9]]}


@pytest.mark.parametrize(("frames", "status"), [(57, "passed"), (20, "not-checked")])
def test_a_few_frames_more_or_less_are_the_same_work(tmp_path, frames, status):
    base, head = (json.loads(OUTPUTS["flutter.json"]) | {"frame_count": it} for it in (60, frames))
    assert paired(tmp_path, json.dumps(base), json.dumps(head), results=["stdout"]).status == status


def test_a_provider_that_took_no_nodes_is_read_from_stderr():
    log = "All nodes placed on [CPUExecutionProvider]. Number of nodes: 140\n"
    assert read(OUTPUTS["onnxruntime.txt"], log).work == {"nodes off the CPU": "none"}


def test_a_file_is_of_the_one_processor_that_it_names(saved):
    assert [one.device.label for one in saved(go("A", a=1), go("B", a=2)).results] == ["A", "B"]
    with pytest.raises(DevbenchError, match="results of A and of B"):
        saved(go("A", a=1) + go("B", a=2))


def test_a_processors_name_is_not_held_against_the_model_that_a_run_stored(saved, tmp_path):
    (run,) = paired(tmp_path, go(a=100), go(a=100)).parts
    assert moved(compare(run, saved(*[go(a=300)] * 3))) == {"BenchmarkPut-8": "suspect"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("test a ... warming\nup\nbench: 1,200 ns/iter (+/- 3)\n", {"a": [[1200]]}),
        ("test a ... \nbench: 1,200 ns/iter (+/- 3)\n", {"a": [[1200]]}),
        ("Benchmarking 2 things\nBenchmarkput-8 \t10\t5.5 ns/op\n", {"Benchmarkput-8": [[5.5]]}),
        ("name,real_time,time_unit,label\na,1,ns\nb,2,ns", {"a": [[1]], "b": [[2]]}),
    ],
)
def test_no_row_is_dropped(text, found):
    reading = read(text)
    assert (samples(reading), reading.notes) == (found, [])


@pytest.mark.parametrize("unit", ["MS", "ms.", "Ms", "mS", "MSEC."])
def test_milliseconds_however_they_are_typed(unit):
    assert (factor(unit, "ms"), read(line("a", 1, unit)).series[0].better) == (1, "lower")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace(f'"format":{stored.FORMAT}', f'"format":"{stored.FORMAT}"'),
        "```json\n{}```\n".format,
        "// From Monday's run\n{}# the end\n".format,
    ],
)
def test_a_results_file_that_was_pasted_or_edited_opens(saved, change):
    clean = saved(line("a", 1))
    text = stored.dump(clean)
    assert change(text) != text
    assert saved(change(text)) == clean


def test_a_byte_that_is_not_utf_8_is_named_where_it_matters(saved, project):
    with pytest.raises(DevbenchError, match=r"unit of 'fib 10'.*not UTF-8"):
        saved(OUTPUTS["criterion.txt"].encode("cp1252"))
    assert "not UTF-8" in read(line("caf\ufffd", 1)).notes[0]
    project.write("devbench.yml", "benchmarks:\n  caf\ufffd:\n    binary: a\n")
    assert "devbench.yml:2: this has a byte that is not UTF-8" in project.devbench("run").err


def test_an_error_of_litert_lm_is_no_reason_to_time_it_instead():
    with pytest.raises(UnusableOutputError, match="an error occurred"):
        read("An error occurred during benchmarking\n")


@pytest.mark.parametrize(
    ("first", "second", "options", "compared"),
    [
        ("tflite.txt", "onnxruntime.txt", (), "inference"),
        ("llama-perf.txt", "mnn-llm.txt", (), "eval"),
        ("llama-bench.md", "mnn-llm.txt", ("--same", "tg32 threads=4=decode"), "tg32 threads=4"),
        ("llama-bench.md", "mnn-llm.txt", (), "wall time"),
    ],
)
def test_two_runtimes_are_each_read_by_their_own_reader(project, first, second, options, compared):
    project.write("a.txt", OUTPUTS[first])
    project.write("b.txt", OUTPUTS[second])
    ran = project.devbench(
        *("ab", "--vary", "tool=a,b", "--device", "host", "--launches", "2", "--format", "json"),
        *(*options, "--", "cat", "{tool}.txt"),
    )
    rows = [row for row in ran.report["comparisons"] if row["evidence"] == "paired"]
    assert compared in [row["metric"] for row in rows]
    assert len(rows) == 1 or compared != "wall time"
