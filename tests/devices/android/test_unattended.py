"""`devbench run` on phones to which things happen."""

import json
import signal
import subprocess
import sys

import pytest

from tests.devices.android.bench import MB, STARTED, once_started, sleepers
from tests.rig.phones.ports import wait_until
from tests.user import notes, reports

pytestmark = pytest.mark.usefixtures("impatient")

# On a phone that has /rig/at, that launch first runs /rig/then.
COUNTING = 'echo >> /rig/launches; [ "$(wc -l < /rig/launches)" = "$(cat /rig/at)" ] && . /rig/then'


def at_launch(phone, number, script=STARTED):
    phone.write("rig/at", number)
    phone.write("rig/then", script)


@pytest.fixture
def suite(project, lab):
    """Base, in its own folder, reports 100 ms, and head 130 ms."""
    for folder, value in {"base": 100.5, ".": 130.5}.items():
        project.program(COUNTING, reports(value), name=f"{folder}/bench")
    configure(project)
    return project


def configure(project, **keys):
    config = json.dumps({"benchmarks": {"bench": {"binary": "bench"}}, **keys})
    for folder in ("base", "."):
        project.write(f"{folder}/devbench.yml", config)


def run(project, *args, pairs=3):
    return project.devbench(
        "run", "--base-dir", "base", "--format", "json", "--launches", pairs, *args
    )


def by_serial(project):
    return {result.device.id: result for result in project.stored().results}


def verdicts(ran, model):
    rows = [row for row in ran.report["comparisons"] if row["metric"] != "payload size"]
    return {row["verdict"] for row in rows if row["device"] == model}


def test_phones_that_cannot_be_used_are_named_and_the_others_measured(suite, lab):
    """An absent, an offline and an unauthorized phone cancel nothing.

    https://github.com/iree-org/iree/issues/13996
    https://github.com/flutter/flutter/issues/176352
    """
    lab.phone("Good", "GOOD")
    offline, unauthorized, full = (lab.phone(name, name) for name in ("Off", "Locked", "Full"))
    assert suite.devbench("devices").status == 0
    offline.go_offline()
    unauthorized.unauthorize()
    full.fill()
    configure(suite, devices=["GOOD", "GONE", "Off", "Locked", "Full"])

    ran = run(suite, pairs=12)

    assert ran.status == 0
    assert verdicts(ran, "Good") == {"regressed"}
    assert [row["verdict"] for row in ran.report["comparisons"]].count("unavailable") == 4
    problems = {id: each.unavailable.facts for id, each in by_serial(suite).items() if id != "GOOD"}
    assert all(serial in problem["cause"] for serial, problem in problems.items())
    assert len({problem["remedy"] for problem in problems.values()}) == 4


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [("unplug", "was unplugged"), ("go_offline", "is offline"), ("fill", "is full")],
)
def test_a_phone_lost_in_a_pair_keeps_its_earlier_pairs_and_spares_the_rest(
    suite, lab, mishap, cause
):
    """The whole pair is dropped, the wait is bounded, and head is not blamed.

    https://github.com/flutter/flutter/issues/114514
    """
    lab.phone("Good", "GOOD")
    bad = lab.phone("Bad", "BAD")
    writes = f"head -c {MB} /dev/zero > out || exit"
    at_launch(bad, 4, f"touch /rig/started; until [ -e /rig/go ]; do sleep 0.05; done; {writes}")

    def strike():
        getattr(bad, mishap)()
        bad.write("rig/go", "")

    with once_started(bad, strike):
        ran = run(suite)

    good, lost = (by_serial(suite)[serial] for serial in ("GOOD", "BAD"))
    assert (ran.status, verdicts(ran, "Bad") & {"unavailable", "failed"}) == (0, {"unavailable"})
    assert cause in lost.unavailable.facts["cause"]
    assert (good.pairs, lost.pairs, lost.flaky) == (3, 1, [])
    assert lost.metrics[0].launches == [[130.5]]
    assert lost.base.metrics[0].launches == [[100.5]]


def test_a_phone_that_reboots_in_a_pair_runs_that_pair_again(suite, phone, monkeypatch):
    """Half a pair from before the reboot is not matched with half from after.

    https://github.com/flutter/flutter/issues/114514
    """
    monkeypatch.setattr("devbench.devices.android.deadlines.RETURN", 60)
    at_launch(phone, 4)
    with once_started(phone, phone.reboot):
        assert run(suite).status == 0
    result = by_serial(suite)["PIXEL8"]
    assert (result.pairs, result.unavailable, result.flaky) == (3, None, [])
    assert len((phone.state / "launches").read_text()) == 8
    assert "rebooted" in notes(suite.stored())


def test_a_server_that_stalls_ends_the_run_with_what_was_measured(suite, lab, phone):
    """https://github.com/openatx/adbutils/pull/124"""
    at_launch(phone, 4)
    with once_started(phone, lab.stall_server):
        ran = run(suite)
    result = by_serial(suite)["PIXEL8"]
    assert "unavailable" in verdicts(ran, "Pixel 8")
    assert "has stalled" in result.unavailable.facts["cause"]
    assert result.pairs == 1


def test_the_next_pair_waits_for_a_phone_that_has_begun_to_throttle(suite, phone):
    """No launch starts while the phone is hot.

    https://github.com/getsentry/sentry-java/pull/5680
    """
    thermal = "/rig/dumpsys/thermalservice"
    phone.heat()
    phone.write("rig/hot", (phone.folder / thermal[1:]).read_text())
    phone.cool()
    phone.write("rig/cool", (phone.folder / thermal[1:]).read_text())
    cools_when_asked_twice = (
        f"cat /rig/hot; wc -l < /rig/launches >> /rig/asked; "
        f"[ $(wc -l < /rig/asked) = 2 ] && rm {thermal} && cp /rig/cool {thermal}"
    )
    phone.write("rig/cooling", f"#!/bin/sh\n{cools_when_asked_twice}\n")
    at_launch(phone, 2, f"cp /rig/cooling {thermal}; chmod +x {thermal}")

    assert run(suite).status == 0

    assert (phone.state / "asked").read_text().split() == ["2", "2"]
    conditions = [one.model_dump() for one in suite.result().conditions]
    assert (
        conditions
        == [{"temperature": 28.0, "thermal_status": 0, "capped": False, "battery": 100}] * 3
    )


@pytest.fixture
def hanging(suite, phone):
    """A run in a process of its own, in its second pair, on a phone that it has changed."""
    changes = {"setup": "touch /rig/changed", "teardown": "rm /rig/changed"}
    configure(suite, **changes, **{"fixed-performance": True})
    at_launch(phone, 3, f"trap '' HUP; {STARTED}")
    command = [sys.executable, "-c", "from devbench.cli import main; main()"]
    with subprocess.Popen([*command, "run", "--base-dir", "base"], text=True) as process:
        try:
            wait_until((phone.state / "started").exists, "the second pair", seconds=120)
            assert phone.fixed_performance
            yield process
        finally:
            process.kill()


def is_restored(phone):
    return not (phone.fixed_performance or (phone.state / "changed").exists() or sleepers(phone))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_cancel_restores_the_phone_and_keeps_what_was_measured(suite, phone, hanging, number):
    hanging.send_signal(number)
    assert hanging.wait(timeout=60) == 130
    assert is_restored(phone)
    assert suite.result().pairs == 1


def test_after_a_kill_the_lease_is_free_and_the_next_run_restores(suite, phone, hanging):
    hanging.kill()
    hanging.wait()
    assert not is_restored(phone)
    configure(suite)
    assert run(suite, pairs=1).status == 0
    assert is_restored(phone)
