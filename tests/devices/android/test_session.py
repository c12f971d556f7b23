import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from devbench.devices import cancellation
from devbench.devices.android import cleanup, deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.protocol import BusyError, CancelledError, DeviceError
from devbench.results.model import Condition
from tests.devices.android.bench import STARTED, Bench, once_started, sleepers
from tests.rig.phones.apps import Android
from tests.rig.phones.ports import wait_until

LOGGED = {"setup": ("echo setup >> /rig/done",), "teardown": ("echo teardown >> /rig/done",)}


def done(phone):
    return (phone.state / "done").read_text().split()


def test_the_condition_is_read_afresh(bench, phone):
    assert bench.device.condition() == Condition(
        temperature=28, thermal_status=0, capped=False, battery=100
    )
    phone.heat(47.5, status=2)
    phone.drain(9)
    assert bench.device.condition() == Condition(
        temperature=47.5, thermal_status=2, capped=False, battery=9
    )


def test_a_cap_shows_by_the_thermal_service_or_by_a_lower_limit(bench, phone):
    phone.heat(37.5, status=0, steps=2)
    assert bench.device.condition().capped
    phone.cool()
    phone.clusters[-1].set("scaling_max_freq", 1400000)
    assert bench.device.condition().capped


def test_a_lease_holds_between_machines(phone, tmp_path, monkeypatch):
    waits, entered = [], threading.Event()

    def second_job():
        with Bench(phone, tmp_path).session(on_wait=waits.append):
            entered.set()

    with Bench(phone, tmp_path).session(**LOGGED):
        monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(tmp_path / "another machine"))
        waiting = threading.Thread(target=second_job)
        waiting.start()
        with (
            pytest.raises(BusyError, match="PIXEL8"),
            Bench(phone, tmp_path).session(lease_seconds=0),
        ):
            pass
        Bench(phone, tmp_path).device.restore()
        wait_until(lambda: waits, "the second job to say that it waits")
        assert not entered.is_set()
        assert done(phone) == ["setup"]
    waiting.join()
    assert entered.is_set()
    assert waits == ["Waiting for another job to finish with Pixel 8 (PIXEL8)."]


def test_a_job_that_waited_still_keeps_others_out_if_the_folder_was_deleted(phone, tmp_path):
    first, second, third = (Bench(phone, tmp_path) for _ in range(3))
    waiting = threading.Event()
    with ThreadPoolExecutor() as pool, ExitStack() as later:
        with first.session():
            session = second.session(on_wait=lambda reason: waiting.set())
            entering = pool.submit(later.enter_context, session)
            assert waiting.wait(60)
            phone.shell("rm -r /data/local/tmp/devbench")
        entering.result()
        with pytest.raises(BusyError), third.session(lease_seconds=0):
            pass


def test_a_lease_ends_when_its_runner_falls_silent(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(deadlines, "LEASE", 2)
    monkeypatch.setattr(deadlines, "HEARTBEAT", 0.1)
    with Bench(phone, tmp_path).session() as silent:
        monkeypatch.setattr(deadlines, "HEARTBEAT", 600)
        monkeypatch.setattr(deadlines, "LEASE", 600)
        with Bench(phone, tmp_path).session(lease_seconds=60), pytest.raises(DeviceError):
            silent.run("sleep 60")


def test_a_lease_outlasts_a_launch_that_prints_nothing(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(deadlines, "LEASE", 2)
    monkeypatch.setattr(deadlines, "HEARTBEAT", 0.1)
    with Bench(phone, tmp_path).session() as bench:
        assert bench.run("sleep 2.5").failure is None


@pytest.mark.parametrize(
    ("mode", "note"),
    [
        (
            "locks",
            "It accepted fixed-performance mode; its CPU clocks read back as locked at 1.20 GHz.",
        ),
        ("ignores", "It accepted fixed-performance mode; its CPU clocks read back as unlocked."),
        (None, "It has no fixed-performance mode, which takes Android 11."),
    ],
)
def test_fixed_performance_is_read_back_and_turned_off(lab, tmp_path, mode, note):
    """A clock setting that is accepted but ineffective is reported as unlocked.

    https://github.com/iree-org/iree/issues/16084
    """
    phone = lab.phone(fixed_performance=mode)
    with Bench(phone, tmp_path).session(fixed_performance=True) as bench:
        assert phone.fixed_performance == bool(mode)
    assert bench.notes == [note]
    assert not phone.fixed_performance


def test_a_users_clock_script_is_read_back_too(phone, tmp_path):
    """The script succeeds, but reaches only some cores.

    https://github.com/iree-org/iree/issues/16084
    """
    phone.write("sys/devices/system/cpu/cpu99/cpufreq/scaling_min_freq", "1\n")
    phone.write("sys/devices/system/cpu/cpu99/cpufreq/scaling_max_freq", "2\n")
    lock = "for f in /sys/devices/system/cpu/*/*/scaling_governor; do echo performance > $f; done"
    with Bench(phone, tmp_path).session(setup=(lock, "sleep 600 &")) as bench:
        bench.run("true")
        assert sleepers(phone), "what setup leaves running is the user's"
    assert bench.notes == ["It ran `setup`; the clocks of its core 99 read back as unlocked."]


def test_teardown_runs_after_a_setup_that_failed(phone, tmp_path):
    setup = ("echo setup >> /rig/done", "echo no root >&2; exit 5", "echo never >> /rig/done")
    with (
        pytest.raises(DeviceError, match=r"exited with status 5 \(no root\)"),
        Bench(phone, tmp_path).session(setup=setup, teardown=LOGGED["teardown"]),
    ):
        pass
    assert done(phone) == ["setup", "teardown"]


def test_a_teardown_that_fails_or_hangs_is_noted_and_the_rest_runs(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(deadlines, "USER_COMMAND", 1.5)
    teardown = ("false", "trap '' HUP; sleep 600", *LOGGED["teardown"])
    with Bench(phone, tmp_path).session(teardown=teardown) as bench:
        pass
    assert "`false` exited with status 1" in bench.notes[0]
    assert "was still running after 1.5 s" in bench.notes[1]
    assert (done(phone), sleepers(phone)) == (["teardown"], [])


def test_a_cancel_does_not_wait_for_a_slow_teardown(phone, tmp_path, monkeypatch):
    slow = "touch /rig/slow; while sleep 1; do :; done"
    teardown = (f"[ -e /rig/quick ] || {{ {slow}; }}; echo teardown >> /rig/done",)
    bench = Bench(phone, tmp_path)

    def cancel_and_run_out_of_time_in_the_teardown():
        monkeypatch.setattr(cancellation, "TIDYING_SECONDS", 600)
        bench.device.cancel()
        try:
            wait_until((phone.state / "slow").exists, "the teardown")
        finally:
            monkeypatch.setattr(cancellation, "TIDYING_SECONDS", 0)

    with (
        once_started(phone, cancel_and_run_out_of_time_in_the_teardown),
        pytest.raises(CancelledError),
        bench.session(teardown=teardown, fixed_performance=True),
    ):
        bench.run(f"trap '' HUP; {STARTED}")
    assert not phone.fixed_performance
    phone.write("rig/quick", "")
    Bench(phone, tmp_path).device.restore()
    assert (done(phone), sleepers(phone)) == (["teardown"], [])
    wait_until(lambda: slow not in " ".join(phone.processes()), "the first teardown to end")


def test_a_leftover_that_the_shell_may_not_kill_is_terminated(bench, phone):
    """SELinux gives the shell `signal` on perfetto, but not `sigkill`."""
    bench.device.adb.output(f"{cleanup.TAG} setsid sleep 600 > /dev/null 2>&1 &")
    wait_until(lambda: sleepers(phone), "the trace to start")
    adb, policy = bench.device.adb, 'kill() { [ "$1" != -KILL ] && builtin kill "$@"; }\n'
    adb.output(policy + cleanup.kill_script(adb))
    wait_until(lambda: not sleepers(phone), "the trace to end")


def test_an_emulator_is_noted(lab, tmp_path):
    with Bench(lab.phone(properties={"ro.hardware": "ranchu"}), tmp_path).session() as bench:
        assert bench.notes == ["It is an emulator: its numbers are not a phone's."]


def test_a_bug_in_the_thread_of_the_lease_reaches_the_session(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(deadlines, "HEARTBEAT", 0.1)

    def run():
        with Bench(phone, tmp_path).session() as bench:
            monkeypatch.setattr(Adb, "send", lambda *args: int("planted"))
            bench.run("sleep 600")

    with pytest.raises(RuntimeError) as raised:
        run()
    assert "planted" in str(raised.value.__cause__)


def test_fixed_performance_at_full_speed_is_said_to_heat_it(lab, tmp_path):
    with Bench(lab.phone(fixed_performance="full"), tmp_path).session(fixed_performance=True) as it:
        (note,) = it.notes
    assert "locked at 1.80" in note
    assert "GHz, which is full speed, and so brings a cap on sooner" in note


@pytest.mark.parametrize(
    ("sdk", "setting", "jobs"), [("34", "0", ["disable", "enable"]), ("33", "", [])]
)
def test_the_screen_stays_on_and_nothing_is_compiled_until_the_run_ends(
    phone, tmp_path, sdk, setting, jobs
):
    android, quirks = Android(phone), phone.state / "quirks"
    phone.set_properties({"ro.build.version.sdk": sdk})
    for quirk in (("asleep",), ("keyguard",), ("sleeps", setting)):
        android.quirk(*quirk)
    with Bench(phone, tmp_path).session() as bench:
        assert sorted(path.name for path in quirks.iterdir()) == ["keyguard", "sleeps"]
        assert (quirks / "sleeps").read_text() == "7\n"
        assert android.events("bg-dexopt") == [f"bg-dexopt {job}" for job in jobs[:1]]
        assert "KEYCODE_SLEEP" in (phone.tmp / "devbench/undo.json").read_text()
    assert (bench.notes, (quirks / "sleeps").read_text().strip()) == ([], setting)
    assert (quirks / "asleep").exists()
    assert android.events("bg-dexopt") == [f"bg-dexopt {job}" for job in jobs]


def test_a_screen_that_adb_may_not_keep_on_is_a_note(phone, tmp_path):
    android = Android(phone)
    android.quirk("sleeps", "0")
    android.quirk("restricted")
    with Bench(phone, tmp_path).session() as bench:
        assert bench.run("echo ran").stdout == b"ran\n"
    (note,) = bench.notes
    assert 'Turn on "Stay awake"' in note
