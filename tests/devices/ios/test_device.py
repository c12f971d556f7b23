"""Both tools share all but their command lines, so most tests take the quicker one."""

import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from devbench.devices import exits, ios
from devbench.devices.protocol import AppOptions, Command, DeviceError, Preparation
from devbench.results.model import Condition
from devbench.system.errors import DevbenchError
from tests.devices.payloads import payload_of, wait_until, write
from tests.rig.iphones import make_app, script_app, zip_app
from tests.rig.iphones.apps import BUNDLE_ID
from tests.rig.needs import ROOT


@pytest.fixture
def phone(desk):
    return desk.iphone("devicectl")


@contextmanager
def session(tool="auto"):
    (attached,) = ios.discover(tool)
    device = attached.connect()
    with device.session(Preparation()):
        yield device


def stage(device, app, **resources):
    return device.stage(payload_of(app, kind="app", resources=resources))


def launch_once(app, command=None, tool="auto"):
    with session(tool) as device:
        return stage(device, app).launch(command or Command())[0]


def test_every_launch_has_an_install_even_of_builds_of_one_size(phone, tmp_path):
    with session() as device:
        sides = {n: stage(device, script_app(tmp_path / n, f"printf {n}")) for n in "AB"}
        ran = [sides[n].launch(Command())[0].stdout.decode() for n in "ABBA"]
    assert ran == list("ABBA")
    assert len(phone.events("install")) == 4


def test_after_a_broken_install_neither_build_is_taken_to_be_there(phone, tmp_path):
    with session() as device:
        base, head = (stage(device, script_app(tmp_path / n, f"printf {n}")) for n in "AB")
        base.launch(Command())
        phone.set(fail_once="install")
        with pytest.raises(DeviceError):
            head.launch(Command())
        assert base.launch(Command())[0].stdout == b"A"


def test_a_resource_is_sent_once_and_a_part_of_one_never_counts(phone, tmp_path):
    model = write(tmp_path / "model.bin", "weights")
    apps = [script_app(tmp_path / n, f'cat "$1" # {n}') for n in "AB"]
    phone.set(fail_once=["push", "model.bin"])
    with session() as device, pytest.raises(DeviceError):
        stage(device, apps[0], model=model).launch(Command())
    for app in apps:
        with session() as device:
            staged = stage(device, app, model=model)
            assert staged.launch(Command((staged.resources["model"],)))[0].stdout == b"weights"
    assert phone.events("push").count("model.bin") == 2


def test_an_ipa_keeps_the_links_and_modes_that_its_signature_covers(phone, tmp_path):
    launch = launch_once(zip_app(script_app(tmp_path, "echo signed")))
    assert (launch.failure, launch.stdout) == (None, b"signed\n")


def test_a_stale_done_file_and_log_are_never_believed(phone, tmp_path):
    launch_once(script_app(tmp_path, "echo good numbers"))
    launch = launch_once(make_app(tmp_path, b"#!/bin/sh\nkill -KILL $$"), Command(timeout=200))
    assert launch.failure == "ended without writing tmp/BENCH_DONE, as in a crash"
    assert launch.stdout == b""


def test_an_app_may_append_to_files_of_its_own_choice_and_stay_open(phone, tmp_path):
    script = b"""#!/bin/sh
        cd; echo line >> Documents/log
        mkdir -p Documents/a/b.csv; echo row >> Documents/a/b.csv/r.csv
        echo DONE BENCHMARKING > Documents/done; sleep 300"""
    options = AppOptions(done_file="Documents/done", log_file="./Documents/log")
    command = Command(app=options, files=("Documents/**/*.csv",))
    with session() as device:
        staged = stage(device, make_app(tmp_path, script), data=write(tmp_path / "in.csv", "in"))
        for _ in range(2):
            (launch,) = staged.launch(command)
            assert (launch.failure, launch.exit_status, launch.stdout) == (None, None, b"line\n")
            assert launch.files == {"Documents/a/b.csv/r.csv": b"row\n"}
            assert not phone.running()


def test_an_endless_log_is_a_failure(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(exits, "LIMIT", 100)
    launch = launch_once(script_app(tmp_path, "seq 1000"))
    assert (launch.failure, len(launch.stdout)) == ("printed more than 0 MiB", 100)


@pytest.mark.parametrize("running", [False, True])
def test_a_phone_that_locks_is_not_the_authors_fault(phone, tmp_path, running):
    state = phone.folder / "state"
    lock = f"""sed 's/"locked": false/"locked": true/' {state} > s && mv s {state}; kill -KILL $$"""
    with session() as device:
        phone.set(locked=not running)
        with pytest.raises(DeviceError, match=r"is locked.*Auto-Lock") as raised:
            stage(device, script_app(tmp_path, lock)).launch(Command())
    assert not raised.value.transient


def test_an_unplugged_phone_is_waited_for_and_used_again(phone, tmp_path, monkeypatch):
    with ThreadPoolExecutor() as pool, session() as device:
        staged = stage(device, script_app(tmp_path, 'sleep "$1"; echo ran'))
        launching = pool.submit(staged.launch, Command(("300",)))
        wait_until(phone.running)
        phone.set(plugged=False)
        error = launching.exception()
        assert error.transient
        assert f"{phone.udid} cannot be reached" in error.problem.cause
        monkeypatch.setattr(ios.device, "RECOVERY_SECONDS", 0)
        with pytest.raises(DeviceError, match="cannot be reached"):
            device.recover()
        phone.set(plugged=True)
        device.recover()
        assert not phone.running()
        assert staged.launch(Command(("0",)))[0].stdout == b"ran\n"


def test_a_full_phone_says_how_to_make_room(phone, tmp_path):
    phone.set(full=True)
    with pytest.raises(DeviceError, match=r"has no room.*Delete"):
        launch_once(script_app(tmp_path, "true"))


def tampered(folder):
    app = script_app(folder, "true")
    (app / "Bench").write_text("changed after signing")
    return app


def escaping(folder):
    with zipfile.ZipFile(folder / "Bench.ipa", "w") as archive:
        archive.writestr("Payload/../../outside", "x")
    return folder / "Bench.ipa"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (tampered, "was refused by the iPhone: ERROR: Failed to verify code signature"),
        (escaping, "has an entry that leads out of the app"),
        (lambda at: write(at / "Bench.ipa", "not a zip"), "is not a readable .ipa"),
        (lambda at: write(at / "Bench.app/Info.plist", "<plist").parent, "no readable Info.plist"),
        (lambda at: script_app(at, "", CFBundleIdentifier="--help"), "no valid CFBundleIdentifier"),
        (
            lambda at: script_app(at, "", CFBundleSupportedPlatforms=["iPhoneSimulator"]),
            "simulator",
        ),
    ],
)
def test_a_bad_app_is_a_failure_that_names_its_fault(phone, tmp_path, make, cause):
    assert cause in launch_once(make(tmp_path)).failure


def test_what_an_iphone_cannot_do_is_said(phone, tmp_path):
    """With no sensor the temperature is unknown, not a number.

    https://github.com/software-mansion/react-native-executorch/pull/1363
    """
    with session() as device:
        assert device.condition() == Condition(temperature=None)
        staged = stage(device, script_app(tmp_path, "true"))
        (launch,) = staged.launch(Command(counters=frozenset({"memory"})))
        assert "no counters" in launch.notes[0]
        with pytest.raises(DevbenchError, match="Remove `ranks`"):
            staged.launch(Command(ranks=2))
        with pytest.raises(DevbenchError, match="runs only apps"):
            device.stage(payload_of(write(tmp_path / "bench", "")))


def test_a_job_holds_the_phone_and_its_app_is_stopped_once_it_is_killed(phone, tmp_path):
    script_app(tmp_path, "sleep 300")
    code = (
        "import pathlib, sys; from tests.devices.ios.test_device import launch_once;"
        "launch_once(pathlib.Path(sys.argv[1], 'Bench.app'))"
    )
    device = ios.discover()[0].connect()
    with subprocess.Popen([sys.executable, "-c", code, tmp_path], cwd=ROOT) as job:
        try:
            wait_until(phone.running)
            device.restore()
            assert phone.running()
            with pytest.raises(DeviceError, match="Another job"):
                device.session(Preparation(lease_seconds=0)).__enter__()
        finally:
            job.kill()
    device.restore()
    assert not phone.running()
    assert launch_once(script_app(tmp_path, "echo ours")).stdout == b"ours\n"


def test_from_ios_17_idb_names_devicectl_which_is_then_the_default(desk, tmp_path):
    """idb's complaint of a disk image is about the version of iOS.

    https://github.com/facebook/idb/issues/853
    """
    desk.iphone("both", version="18.3")
    app = script_app(tmp_path, "echo ran")
    with pytest.raises(DeviceError, match=r"iOS 18\.3.*`ios-tool: devicectl`") as raised:
        launch_once(app, tool="idb")
    assert not raised.value.transient
    assert launch_once(app).stdout == b"ran\n"


def test_a_remote_companion_and_an_app_whose_process_idb_cannot_find(desk, tmp_path, monkeypatch):
    phone = desk.iphone("idb", remote=True)
    desk.install_idb(warm=False)
    monkeypatch.setenv("IDB_SECRET", "of the runner")
    script = "rm tmp/BENCH_DONE; sleep 1; echo ran"
    with session() as device:
        staged = stage(device, script_app(tmp_path, script, CFBundleName="Another name"))
        (launch,) = staged.launch(Command(env={"UDID": "the app's own"}))
        assert (launch.failure, launch.stdout) == (None, b"ran\n")
        assert phone.events("launch") == [{"args": [], "env": {"UDID": "the app's own"}}]
        assert BUNDLE_ID in phone.apps()
        phone.set(plugged=False)
        with pytest.raises(DeviceError, match="cannot be reached"):
            staged.launch(Command())
