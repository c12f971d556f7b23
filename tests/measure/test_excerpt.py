import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.devices.protocol import Exit
from devbench.measure.excerpt import LINES, WIDTH, backtrace, excerpt
from devbench.profiles.recording import Frame

LOG = "logs/case-1-bench.log"


def of(**streams):
    return excerpt(Exit(1, **{name: text.encode() for name, text in streams.items()}), LOG)


def lines(pattern, count):
    return "".join(pattern.format(number) + "\n" for number in range(count))


def test_short_output_is_shown_whole():
    assert of(stderr="loading\nno model\n") == "loading\nno model"
    assert of(stdout="one\n", stderr="two\n") == "--- stdout\none\n--- stderr\ntwo"
    assert of(stdout="\n") == ""


@pytest.mark.parametrize("chatter", ["loaded tensor {}", "W: failed to map tensor {}, copying"])
def test_a_chatty_stderr_leaves_room_for_what_stdout_says(chatter):
    shown = of(stdout="the model has 3 inputs, not 2\n", stderr=lines(chatter, 5000))
    assert "the model has 3 inputs, not 2" in shown
    assert chatter.format(4999) in shown
    assert shown.endswith(f"[the whole output is in {LOG}]")


@pytest.mark.parametrize(
    ("first", "frame"),
    [
        ('Exception in thread "main" java.lang.IllegalStateException', "\tat a.Error.f{}(A.java)"),
        ("==7==ERROR: AddressSanitizer: heap-use-after-free", "    #{} 0x4f2a in step a.cc:3"),
        ("tensor 4 has no buffer", "#{} pc 0001f2 libengine.so"),
        ("panic: index out of range [3]", "main.f{0}()\n\t/src/main.go:{0}"),
        (
            "12-25 10:00:00.000  4242  4242 E AndroidRuntime: kotlin.KotlinNothingValue",
            "12-25 10:00:00.000  4242  4242 E AndroidRuntime: \tat a.B.f{}(B.kt)",
        ),
    ],
)
def test_a_long_stack_keeps_its_first_line_and_its_top(first, frame):
    shown = of(stderr=lines("step {}", 100) + f"{first}\n" + lines(frame, 300))
    assert f"{first}\n{frame.format(0)}\n" in shown


def test_an_error_is_found_among_warnings_that_repeat():
    noise = lines("error: optional plugin {} is absent", 500)
    assert "Cannot open model.bin" in of(stderr=f"{noise}Cannot open model.bin\n{noise}")


def test_both_ends_of_a_huge_stream_are_searched():
    shown = of(stdout="FATAL: no GPU\n" + "x\n" * 3_000_000)
    assert shown.startswith("FATAL: no GPU\n")
    assert f"[{3_000_001 - LINES:,} lines cut]" in shown


def test_a_long_line_is_cut_around_its_error():
    shown = of(stdout="." * 5000 + "error: no space" + "." * 5000)
    assert "error: no space" in shown
    assert len(shown) < 2 * WIDTH
    assert LOG in shown


def test_a_progress_bar_shows_its_last_state():
    assert of(stderr="1%\r2%\r3%\r\ndone\r\n") == "3%\ndone"


@given(st.lists(st.sampled_from(["a", " at b", "error 1", "fatal"]), min_size=1, max_size=90))
def test_every_line_is_shown_or_counted(written):
    shown = of(stdout="\n".join(written)).removesuffix(f"\n[the whole output is in {LOG}]")
    cuts = [int(count) for count in re.findall(r"\[(\d+) lines? cut\]", shown)]
    kept = len(shown.split("\n")) - len(cuts)
    assert kept == min(len(written), LINES)
    assert kept + sum(cuts) == len(written)


def test_a_sanitizers_report_shows_where_it_happened_and_not_only_its_legend():
    report = (
        "==7==ERROR: AddressSanitizer: heap-use-after-free\nWRITE of size 1\n"
        + lines("    #{0} 0x4f2a in use{0}", 20)
        + "\nfreed by thread T0 here:\n"
        + lines("    #{0} 0x4f2a in free{0}", 20)
        + "Shadow byte legend:\n"
        + lines("  Redzone {}: fa", 40)
        + "==7==ABORTING\n"
    )
    assert "WRITE of size 1\n" + lines("    #{0} 0x4f2a in use{0}", 6) in of(stderr=report)


def test_a_backtrace_has_short_names_folds_recursion_and_marks_its_cut():
    deep = Frame("/data/bench", 16, "int ns::deep<int>(int, std::vector<int> const&)")
    callers = [Frame("/data/libx.so", 256 + n) for n in range(20)]
    shown = backtrace([deep] * 100 + callers).split("\n")
    assert shown[:2] == ["#00 ns::deep<int> in bench (100 times)", "#100 0x100 in libx.so"]
    assert shown[-1] == "[5 frames cut]"
