"""Outputs that once got a wrong reading or verdict, each as its kind of fault."""

import csv
import io
import json

import pytest

from devbench.devices.protocol import Exit
from devbench.readers import Pattern, UnusableOutputError, narrowed
from devbench.report import render_comment, sentence
from tests.measure.scripted import ScriptedPhone, measured, only_result, verdicts
from tests.readers.examples import OUTPUTS, read, samples
from tests.report.made import PULL_REQUEST
from tests.rig import needs

TABLE = {"regex": r"(?P<name>\S+) .* avg = +(?P<value>\S+)", "unit": "ms"}


def sample(name):
    return needs.shared(f"misread/{name}").read_text(encoding="utf-8")


def paired(logs, base, head, **keys):
    phone = ScriptedPhone(
        lambda call: Exit(0, stdout=(head if call.side == "head" else base).encode(), seconds=1)
    )
    return measured(phone, logs, {"a": keys})


@pytest.mark.parametrize(
    ("keys", "name"),
    [({}, "detect"), ({"reader": "patterns", "metrics": {"avg": TABLE}}, "detect avg")],
)
def test_one_slow_row_of_a_table_is_not_pooled_with_the_others(tmp_path, keys, name):
    base = OUTPUTS["ncnn.txt"]
    found = verdicts(paired(tmp_path, base, base.replace("12.50", "37.50"), **keys))
    assert (found.pop(("a", name)), list(found.values())) == ("regressed", ["unchanged"])


def test_the_settings_beside_a_tables_pattern_hold_for_its_rows(tmp_path):
    keys = {"reader": "patterns", "metrics": {"avg": TABLE | {"threshold": "9%"}}}
    result = only_result(paired(tmp_path, OUTPUTS["ncnn.txt"], OUTPUTS["ncnn.txt"], **keys))
    assert [metric.policy.threshold for metric in result.reported] == [0.09, 0.09]


def test_a_run_that_stops_early_is_other_work_and_not_faster(tmp_path):
    base = OUTPUTS["litert-lm.txt"]
    head = base.replace("40 tokens", "2 tokens").replace("20.00", "30.00")
    judgement = paired(tmp_path, base, head)
    assert verdicts(judgement)["a", "decode"] == "incomparable"
    assert judgement.status == "not-checked"
    assert "decode tokens: 40 in base, 2 in head." in render_comment(judgement, PULL_REQUEST)


@pytest.mark.parametrize(("share", "differs"), [(1, False), (0.1, True)])
def test_work_that_varies_in_base_differs_only_by_a_wide_gap(tmp_path, share, differs):
    def program(call):
        tokens = round((100 + 7 * len(phone.calls)) * (share if call.side == "head" else 1))
        text = OUTPUTS["litert-lm.txt"].replace("40 tokens", f"{tokens} tokens")
        return Exit(0, stdout=text.encode())

    phone = ScriptedPhone(program)
    assert bool(measured(phone, tmp_path).doubts) == differs


def test_where_both_fell_back_to_the_cpu_it_is_a_note(tmp_path):
    text = "Can't Find type=3 backend, use 0 instead\n" + OUTPUTS["mnn.txt"]
    judgement = paired(tmp_path, text, text)
    assert judgement.status == "passed"
    assert "asked for OpenCL" in sentence(only_result(judgement).reasons[0])
    assert paired(tmp_path, OUTPUTS["mnn.txt"], text).doubts


@pytest.mark.parametrize(
    ("base", "head", "status"),
    [
        ("ncnn-base.txt", "ncnn-one-3x.txt", "regressed"),
        ("litertlm-ok.txt", "litertlm-no-turns.txt", "failed"),
        ("tflite-npu-ok.txt", "tflite-npu-not-used.txt", "not-checked"),
        ("et-full.txt", "et-stops-early.txt", "not-checked"),
        ("xctest-scroll-smooth.txt", "xctest-scroll-janky.txt", "regressed"),
    ],
)
def test_the_verdict_on_each_pair(tmp_path, base, head, status):
    judgement = paired(tmp_path, sample(base), sample(head))
    assert judgement.status == status
    assert "improved" not in verdicts(judgement).values()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("litert-mean-twice-median.txt", {"inference": 0.6, "inference median": 0.29}),
        ("go-only-custom-logs.txt", {"BenchmarkReplay-8 mgas/s": 120.5}),
        ("tflite-ops-subgraphs.txt", {"op FULLY_CONNECTED subgraph=body": 7.9}),
        ("litert-ops-profiler.txt", {"op FULLY_CONNECTED": 7.9}),
        ("litert-two-signatures.txt", {"inference signature=decode": 31}),
        ("mnn-pg.md", {"pp512": 150.1, "pp128+tg128 prefill": 149, "pp128+tg128 decode": 36.1}),
    ],
)
def test_no_figure_is_dropped_or_pooled(name, values):
    found = samples(read(sample(name)))
    assert {metric: found[metric] for metric in values} == {m: [[v]] for m, v in values.items()}


def test_rounding_and_guessed_directions_are_said():
    with pytest.raises(UnusableOutputError, match=r"rounds to 0\.01 ms"):
        read(sample("litert-0.00ms.txt"))
    assert "rounds to 0.01 ms" in read(sample("litert-0.03ms.txt")).notes[0]
    assert "direction came from the unit" in read(sample("gab-bigger-memory.json")).notes[0]
    assert read(sample("litert-npu-asked-cpu-used.txt")).fallback == "NPU"


def saved_again(text, *, delimiter=",", heading=str, order=list, cell=str, before=""):
    """As a spreadsheet writes it: quoting only where it must."""
    first, *rows = (row for row in csv.reader(io.StringIO(text)) if len(row) > 3)
    out = io.StringIO()
    writer = csv.writer(out, delimiter=delimiter)
    writer.writerow(order(list(map(heading, first))))
    for row in rows:
        writer.writerow(order([*map(cell, row), *[""] * (len(first) - len(row))]))
        writer.writerow([""] * len(first) if before else [])
    return before + out.getvalue()


def decimal_comma(cell):
    return cell.replace(".", ",") if cell[:1].isdigit() and cell[-1:].isdigit() else cell


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name.endswith(".csv")])
@pytest.mark.parametrize(
    "how",
    [
        {},
        {"delimiter": "\t"},
        {"delimiter": ";", "cell": decimal_comma},
        {"heading": lambda text: text.upper() if "_" in text or text == "name" else text},
        {"order": lambda cells: cells[::-1]},
        {"cell": lambda text: text.upper() if text in ("true", "false") else text},
        {"before": "Results of Monday,,,\n\n"},
    ],
    ids=["quotes", "tabs", "semicolons", "case", "order", "booleans", "title and empty rows"],
)
def test_a_table_that_was_saved_again_gives_the_clean_result(name, how):
    clean, saved = read(OUTPUTS[name]), read(saved_again(OUTPUTS[name], **how))
    headlines = [{s.name: s for s in one.series if s.headline} for one in (clean, saved)]
    assert (headlines[1], saved.errors, saved.notes) == (headlines[0], clean.errors, clean.notes)
    assert len(saved.series) == len(clean.series)


def test_the_inspectors_table_reads_as_tsv_too():
    rows = [line.split("│")[1:-1] for line in OUTPUTS["executorch-inspector.txt"].splitlines()]
    tsv = "".join("\t".join(map(str.strip, row)) + "\n" for row in rows if row)
    assert read(tsv) == read(OUTPUTS["executorch-inspector.txt"])


def test_a_flutter_report_names_each_summary():
    summary = json.loads(OUTPUTS["flutter.json"])
    assert "scroll average_frame_build_time_millis" in samples(read({"scroll": summary}))


def test_criterion_without_its_flag_says_which():
    with pytest.raises(UnusableOutputError, match="add `--bench`"):
        read("Testing fib 10\nSuccess\n")


def test_rusts_filters_replace_the_users_own_and_keep_its_options():
    args = ["--bench", "--sample-size", "20", "fib"]
    assert narrowed("criterion", args, ["fib 1.5"]) == (*args[:3], r"^(fib 1\.5)$")
    assert narrowed("libtest", ["bench", "--", "sum"], ["a::b"]) == (
        "bench",
        "--",
        "--exact",
        "a::b",
    )


def test_a_pattern_that_backtracks_is_stopped(monkeypatch):
    monkeypatch.setattr("devbench.readers.patterns._SECONDS", 0.05)
    with pytest.raises(UnusableOutputError, match="as it backtracks"):
        read("1" * 60 + "!", patterns=[Pattern("t", r"^((?:\d|\d\d)+)$")])


def test_saved_outputs_show_their_work_and_other_work_is_not_praised(project):
    project.write("old.txt", OUTPUTS["litert-lm.txt"] * 3)
    short = OUTPUTS["litert-lm.txt"].replace("40 tokens", "2 tokens").replace("20.00", "30.00")
    project.write("new.txt", short * 3)
    (result,) = project.devbench("read", "new.txt").report["results"]
    assert result["trials"][0]["launches"][0]["work"] == {"prefill tokens": 64, "decode tokens": 2}
    report = project.devbench("compare", "old.txt", "new.txt", "--format", "json").report
    assert report["status"] == "not-checked"
    assert "improved" not in [row["verdict"] for row in report["comparisons"]]


def test_an_error_message_of_several_lines_is_still_that_entrys_error():
    text = OUTPUTS["google-benchmark.csv"].replace("no model", "no model\nat all")
    assert read(text).errors == {"BM_Load": "no model at all"}


def test_catch2_that_ends_at_its_heading_is_refused():
    cut = OUTPUTS["catch2.console.txt"].partition("\nfib 10")[0]
    with pytest.raises(UnusableOutputError):
        read(cut)
