"""What `measure` may count on from every kind of device.

A launch takes many calls of a phone's tool, so each one here checks several things.
"""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest

from devbench.devices import android, exits, host, ios
from devbench.devices.protocol import Attached, CancelledError, Command, Preparation
from devbench.system import log
from tests.devices.payloads import compile_c, payload_of, processes_with, wait_until, write
from tests.rig.iphones import desk, make_app  # noqa: F401
from tests.rig.needs import ROOT
from tests.rig.phones import lab  # noqa: F401

AWKWARD = ("two words", "", "--udid", "-t", "--", "--comp", "$HOME;'\"\\*", "naïve\nline")


@pytest.fixture(scope="module")
def probes(tmp_path_factory):
    """Two builds of one size, as programs and as the executables of apps."""
    folder, source = tmp_path_factory.mktemp("probes"), Path(__file__).with_name("probe.c")
    example = ROOT / "examples/ios"
    options = {False: [], True: ["-DAPP", f"-I{example}", example / "devbench.c"]}
    return {
        (build, app): compile_c(
            folder / "probe", source.read_text(), f"-DBUILD={build}", *options[app]
        ).read_bytes()
        for build in (1, 2)
        for app in options
    }


@dataclass
class Subject:
    attached: Attached
    probes: dict
    folder: Path

    def payload(self, build=1, **resources):
        app = self.attached.info.kind == "ios"
        folder, program = self.folder / str(build), self.probes[build, app]
        if app:
            return payload_of(make_app(folder, program), kind="app", resources=resources)
        return payload_of(write(folder / "probe", program), resources=resources)


@pytest.fixture(params=["host", "android", "idb", "devicectl"])
def subject(request, probes, tmp_path):
    if request.param == "host":
        (attached,) = host.discover()
    elif request.param == "android":
        request.getfixturevalue("lab").phone()
        (attached,) = android.discover()
    else:
        request.getfixturevalue("desk").iphone(request.param)
        (attached,) = ios.discover()
    assert (attached.state, attached.problem) == ("ready", None)
    return Subject(attached, probes, tmp_path)


def test_each_build_gets_its_own_resources_and_its_arguments_intact(subject, tmp_path):
    """The app's options are not the tool's, nor the tool's the app's.

    https://github.com/facebook/idb/issues/524
    """
    models = [write(tmp_path / f"m{n}/a model/part/weights", f"model {n}\n") for n in (1, 2)]
    device = subject.attached.connect()
    with device.session(Preparation()):
        sides = {
            n: device.stage(subject.payload(n, model=models[n - 1].parents[1])) for n in (1, 2)
        }
        assert len(sides[1].resources["model"]) == len(sides[2].resources["model"])
        for n in (2, 1):
            weights = f"{sides[n].resources['model']}/part/weights"
            args = (*AWKWARD, "env", "MODE", "read", weights)
            (launch,) = sides[n].launch(Command(args, env={"MODE": "a 'b' $c"}))
            words = "".join(f"[{word}]\n" for word in (*AWKWARD, "a 'b' $c"))
            assert launch.stdout.decode() == f"build {n}\n{words}model {n}\n"
            assert (launch.exit_status, launch.failure) == (0, None)


def test_a_failure_comes_back_with_its_log_and_nothing_of_the_launch_before(subject):
    name = "tmp/out.json" if subject.attached.info.kind == "ios" else "out.json"
    files = (name.replace("out", "*"),)
    echoed = []
    device = subject.attached.connect()
    with device.session(Preparation()):
        staged = device.stage(subject.payload())
        args = ("write", name, "{}", "exit", "3")
        (first,) = staged.launch(Command(args, files=files, echo=echoed.append))
        (second,) = staged.launch(Command(("about to", "crash"), files=files, timeout=200))
    assert (first.exit_status, first.failure) == (3, "exited with status 3")
    assert list(first.files.values()) == [b"{}"]
    assert "exit 3" in echoed[0]
    assert "build 1" in "".join(echoed[1:])
    assert "SIGSEGV" in second.failure or "crash" in second.failure
    assert second.stdout == b"build 1\n[about to]\n"
    assert not second.files
    assert not first.timed_out
    assert not second.timed_out


def test_a_hang_is_ended_by_its_timeout_or_by_a_cancel(subject):
    word = uuid.uuid4().hex
    device = subject.attached.connect()
    with ThreadPoolExecutor() as pool, device.session(Preparation()):
        staged = device.stage(subject.payload())
        (launch,) = staged.launch(Command((word, "hang"), timeout=0.5))
        assert launch.failure == "was still running at its timeout of 0.5 s"
        assert launch.timed_out
        assert not processes_with(word)

        hanging = pool.submit(staged.launch, Command((word, "hang")))
        wait_until(lambda: any("launch" not in line for line in processes_with(f"{word} hang")))
        device.cancel()
        with pytest.raises(CancelledError):
            hanging.result()
        with pytest.raises(CancelledError):
            device.condition()
    assert not processes_with(word)


def test_each_call_is_logged_with_its_device_status_and_time_and_no_secret(subject):
    secret = "sesame'\"é-opens"
    lines = []
    device = subject.attached.connect()
    with log.printing(lines.append), device.session(Preparation()):
        command = Command(("marker", secret, "exit", "3"), env={"HUB_TOKEN": secret})
        device.stage(subject.payload()).launch(command)
    call = rf"\[{re.escape(subject.attached.address)}\] .+ -> .+ in \d+\.\d+ s$"
    assert all(re.search(call, line) for line in lines)
    text = "\n".join(lines)
    assert "marker '***' exit 3" in text
    assert "sesame" not in text
    if subject.attached.info.kind == "android":
        assert "adb push /data/local/tmp/devbench/cache/" in text
        assert "kill_leftovers DEVBENCH_LAUNCH=1" in text
        assert "/proc/[0-9]*" not in text


def test_a_bug_is_not_taken_for_a_fault_of_the_device(subject, monkeypatch):
    def add(self, data):
        raise ValueError("planted")

    device = subject.attached.connect()
    with device.session(Preparation()), monkeypatch.context() as patch:
        staged = device.stage(subject.payload())
        patch.setattr(exits.CapturedStream, "add", add)
        with pytest.raises(ValueError, match="planted"):
            staged.launch(Command())
