"""What a phone tells of a change, through `devbench run`: crashes, heat and energy."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager

import pytest

from devbench.devices.android import deadlines, energy
from tests.devices.android.bench import STARTED, once_started, sleepers
from tests.devices.android.test_crashes import CRASHES
from tests.devices.payloads import compile_c
from tests.rig.phones import DEBUGGERD
from tests.rig.phones.heat import Heat
from tests.rig.phones.silicon import Silicon
from tests.user import reports


def configure(project, suite=(), **keys):
    config = json.dumps({"benchmarks": {"bench": {"binary": "bench", **keys}}, **dict(suite)})
    for folder in ("base", "."):
        project.write(f"{folder}/devbench.yml", config)


def build(project, base, head):
    project.program(base, name="base/bench")
    project.program(head)


def run(project, *args):
    return project.devbench("run", "--base-dir", "base", "--format", "json", *args)


def comment(project):
    return project.devbench("compare", "devbench-out", "--format", "markdown").out


@contextmanager
def rebooting_when_asked(phone):
    asked, ended = phone.state / "started", threading.Event()

    def serve():
        while not ended.wait(0.02):
            if asked.exists():
                asked.unlink()
                phone.reboot()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def test_a_head_that_reboots_the_phone_on_every_launch_is_failed(project, phone):
    configure(project)
    build(project, reports(100.5), STARTED)
    with rebooting_when_asked(phone):
        ran = run(project)
    (row,) = [row for row in ran.report["comparisons"] if row["gates"]]
    assert (ran.status, row["verdict"], row["reason"]) == (1, "failed", "took-device-down")


def test_a_stalled_adbd_is_no_timeout(project, phone, monkeypatch):
    monkeypatch.setattr(deadlines, "STALL", 0.3)
    configure(project, timeout="1s", retries=0)
    first = "[ -e /rig/once ] || { touch /rig/once /rig/started; sleep 0.5; }"
    build(project, f"{first}; {reports(100.5)}", f"{first}; {reports(100.6)}")

    def stall():
        phone.stall()
        threading.Event().wait(2.5)
        phone.resume()

    with once_started(phone, stall):
        ran = run(project)
    assert (ran.status, ran.row()["verdict"]) == (0, "unchanged")
    assert project.result().flaky == []


def test_children_with_sessions_of_their_own_do_not_outlive_the_run(project, phone):
    configure(project)
    daemons = "setsid sleep 600 & setsid env -i /system/bin/sleep 600 > /dev/null 2>&1 & sleep 0.1"
    build(project, daemons, f"{daemons} # changed")
    assert run(project, "--launches", "1").status == 0
    assert not sleepers(phone)


@pytest.mark.parametrize(("keys", "shipped"), [({"symbols": "unstripped"}, "-s"), ({}, "-g")])
def test_a_native_crash_has_the_names_in_symbols_or_in_the_binary(project, phone, keys, shipped):
    configure(project, **keys)
    compile_c(project.root / "unstripped/bench", CRASHES, DEBUGGERD, "-g")
    subprocess.run(["strip", shipped, "unstripped/bench", "-o", "bench"], check=True)
    assert project.devbench("run").status == 1
    said = comment(project)
    assert "SIGSEGV" in said
    assert "#00 decode in bench\n#01 main in bench\n" in said


def test_debug_prints_a_command_that_can_be_pasted(project, phone, lab):
    configure(project, args=["{data}", "it's"], resources={"data": "data"}, env={"A": "b c"})
    project.program('cat "$1"; echo "$2 $A"')
    project.write("data", "read\n")
    ran = project.devbench("run", "--mode", "debug")
    (line,) = [line for line in ran.err.splitlines() if line.startswith("adb ")]
    path = f"{os.path.dirname(lab.adb_path)}:{os.environ['PATH']}"  # noqa: PTH120
    pasted = subprocess.check_output(line, shell=True, env=os.environ | {"PATH": path})
    assert pasted == b"read\nit's b c\n"


@pytest.mark.thorough
def test_a_head_that_heats_more_is_regressed_under_soak_and_unchanged_without(project, phone):
    """One launch of head warms the phone by 6 degrees, and it throttles from 9 above the room.

    The heat lasts long enough to add up even where launches are slow to follow each other.
    """
    Silicon(phone, heat=Heat(degrees_per_watt=12, time_constant=1.2))
    build(project, reports("$(work 100 300).5"), reports("$(work 100 6000).5"))
    configure(project, {"max-temperature": 31}, soak="1s")
    assert run(project, "--launches", "9").row()["verdict"] == "regressed"
    configure(project, {"max-temperature": 31})
    assert run(project, "--launches", "4").row()["verdict"] == "unchanged"


@pytest.mark.thorough
def test_a_head_that_draws_more_is_regressed_and_a_phone_without_rails_says_so(
    project, lab, monkeypatch
):
    monkeypatch.setattr(energy, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(energy, "FEWEST_READINGS", 3)
    Silicon(lab.phone("Rails", "RAILS"))
    Silicon(lab.phone("Plain", "PLAIN"), rails=False)
    configure(project, counters=["energy"])
    idle = "sleep 0.12"
    build(project, *(f"{idle}; {reports(f'$(work 100 {mw}).5')}; {idle}" for mw in (8000, 9200)))
    rows = run(project).report["comparisons"]
    assert {(row["device"], row["metric"]): row["verdict"] for row in rows if row["gates"]} == {
        ("Rails", "energy"): "regressed",
        ("Rails", "decode"): "unchanged",
        ("Plain", "decode"): "unchanged",
    }
    (joules,) = [row for row in rows if row["metric"] == "energy"]
    assert joules["change"] == pytest.approx(0.15, abs=0.03)
    assert "cannot tell energy: it has no power rails" in comment(project)
