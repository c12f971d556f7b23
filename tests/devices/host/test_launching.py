import os
import subprocess
import sys
import uuid

import pytest

from devbench.devices import exits, host
from devbench.devices.host import device
from devbench.devices.protocol import Command, DeviceError, Preparation
from devbench.results.payload import LocalPayload, Payload
from devbench.system.cache import cache_dir
from tests.devices.payloads import compile_c, payload_of, processes_with, wait_until, write

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
MEMORY = frozenset({"memory"})


@pytest.fixture
def nap():
    """A command that hangs, and can be told from every other process."""
    return f"sleep 300.{uuid.uuid4().int % 10**9}"


def run(device, payload, *args, **options):
    return device.stage(payload).launch(Command(args, **options))[0]


@linux
def test_the_id_is_stable_and_tells_machines_apart(monkeypatch):
    (first,), (again,) = host.discover(), host.discover()
    assert (first.address, first.info.id) == ("host", again.info.id)
    read = device._read
    monkeypatch.setattr(device, "_read", lambda path: "b0b" if "machine" in path else read(path))
    assert host.discover()[0].info.id != first.info.id


def test_a_program_has_no_input_and_cannot_act_as_the_workflow(sh, monkeypatch, tmp_path):
    hidden = ["GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH"]
    hidden += ["GITHUB_STEP_SUMMARY", "ACTIONS_RUNTIME_TOKEN", "DEVBENCH_ARGS"]
    for name in [*hidden, "GITHUB_SHA"]:
        monkeypatch.setenv(name, "marked")
    (launch,) = sh("cat; env | grep =marked; pwd -P; ls /dev/fd/9 2>/dev/null")
    assert launch.stdout.decode().split() == ["GITHUB_SHA=marked", str(tmp_path.resolve())]


def test_wall_time_is_the_programs_own(sh):
    assert sh("sleep 0.1")[0].seconds >= 0.1


@pytest.mark.parametrize("mode", [0o755, 0o644])
def test_originals_run_among_their_neighbours_and_are_not_changed(device, tmp_path, mode):
    program = write(tmp_path / "bench", '#!/bin/sh\ncat "${0%/*}/undeclared"; echo "$1"', mode)
    write(tmp_path / "undeclared", "found\n")
    model = write(tmp_path / "models/m.bin", "")
    payload = payload_of(program, resources={"model": model}, in_place=True)
    for _ in range(2):
        staged = device.stage(payload)
        (launch,) = staged.launch(Command((staged.resources["model"],)))
        assert launch.stdout.decode() == f"found\n{model}\n"
    assert program.stat().st_mode & 0o777 == mode


def test_a_copy_is_private(device, tmp_path):
    program = write(tmp_path / "bench", '#!/bin/sh\necho spoilt > "$1"', 0o644)
    model = write(tmp_path / "m.bin", "weights")
    staged = device.stage(payload_of(program, resources={"model": model}))
    assert staged.launch(Command((staged.resources["model"],)))[0].failure is None
    assert model.read_text() == "weights"


@linux
def test_a_declared_library_is_found_first_and_a_missing_one_is_named(device, tmp_path):
    ours, other = (
        compile_c(tmp_path / f"{n}/libn.so", f"int n(void) {{ return {n}; }}", "-shared")
        for n in (0, 7)
    )
    source = "int n(void); int main(void) { return n(); }"
    program = compile_c(tmp_path / "bench", source, f"-L{ours.parent}", "-ln")
    for in_place in (False, True):
        payload = payload_of(program, libraries=[ours], in_place=in_place)
        assert run(device, payload, env={"LD_LIBRARY_PATH": str(other.parent)}).exit_status == 0
    assert "without the library libn.so" in run(device, payload_of(program)).failure


def elf(machine, loader=b""):
    return b"\x7fELF\2\1\1".ljust(16, b"\0") + bytes([2, 0, machine, 0]).ljust(48, b"\0") + loader


@linux
@pytest.mark.parametrize("counters", [frozenset(), MEMORY])
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (elf(243), "is built for riscv64, and this machine is Linux on"),
        (elf(183, b"/system/bin/linker64\0"), "is built for Android on arm64"),
        ("#!/no/such/python\n", "needs the interpreter /no/such/python"),
        ("#!/usr/bin/env no-such-lua\n", "needs the interpreter no-such-lua"),
        ("#!/bin/sh\r\ntrue\r\n", "Windows line ends"),
        ("#!/bin/sh\nexit 127\n", "exited with status 127"),
        ("#!/bin/sh\nkill -ABRT $$\n", "was killed by SIGABRT"),
    ],
    ids=["processor", "android", "interpreter", "env", "line ends", "127", "signal"],
)
def test_why_a_program_did_not_run_is_named(device, tmp_path, contents, cause, counters):
    program = write(tmp_path / "bench", contents)
    assert cause in run(device, payload_of(program), counters=counters).failure


def test_a_command_that_is_not_on_the_path_is_named(device, tmp_path):
    payload = LocalPayload(Payload(kind="command", program="no-such-tool"), {}, tmp_path)
    assert "no no-such-tool on PATH" in run(device, payload).failure


@linux
@pytest.mark.parametrize("counters", [frozenset(), MEMORY])
@pytest.mark.parametrize("end", ["exit", "wait"])
def test_no_child_or_daemon_is_left_behind(sh, nap, end, counters):
    script = f"{nap} & setsid sh -c 'touch up; {nap}' & until [ -e up ]; do :; done; {end}"
    (launch,) = sh(script, timeout=0.3 if end == "wait" else 200, counters=counters)
    assert (launch.failure is None) == (end == "exit")
    assert not processes_with(nap)


def test_a_killed_devbench_leaves_no_process_and_its_files_are_swept(nap, tmp_path):
    code = f"""if True:
        from devbench.devices.host import discover
        from devbench.devices.protocol import Command, Preparation
        from devbench.results.payload import LocalPayload, Payload
        from pathlib import Path
        device = discover()[0].connect()
        with device.session(Preparation()):
            payload = LocalPayload(Payload(kind="command", program="sleep"), {{}}, Path())
            device.stage(payload).launch(Command(("{nap.split()[1]}",)))"""
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as job:
        try:
            wait_until(lambda: processes_with(nap))
            host.discover()[0].connect().restore()
            assert list((cache_dir() / "sessions").iterdir())
        finally:
            job.kill()
    wait_until(lambda: not processes_with(nap))
    host.discover()[0].connect().restore()
    assert not list((cache_dir() / "sessions").iterdir())


def test_endless_output_is_stopped(sh):
    (launch,) = sh("yes")
    assert (launch.failure, len(launch.stdout)) == ("printed more than 64 MiB", exits.LIMIT)


def test_writing_to_dev_stdout_loses_nothing(sh):
    assert sh("echo one; echo two > /dev/stdout")[0].stdout == b"one\ntwo\n"


def test_only_what_this_launch_wrote_is_returned_and_nothing_is_deleted(sh, tmp_path):
    for name in ("old", "same", "grown"):
        write(tmp_path / f"{name}.csv", "before\n")
    script = "echo before > same.csv; echo after >> grown.csv; echo new > new.csv"
    (launch,) = sh(script, files=("*.csv",))
    assert launch.files == {"same.csv": b"before\n", "grown.csv": b"after\n", "new.csv": b"new\n"}
    assert (tmp_path / "old.csv").read_text() == "before\n"


def test_the_echoed_command_can_be_pasted_into_a_shell(sh):
    echoed = []
    sh('printf "%s\\nno end" "$MODE"', env={"MODE": "it's"}, echo=echoed.append)
    assert echoed[1:] == ["it's", "no end"]
    assert subprocess.check_output(echoed[0], shell=True) == b"it's\nno end"


def test_ranks_run_at_once_and_each_has_its_own_files(sh):
    script = "echo $WORLD_SIZE > $RANK.txt; until [ -s 0.txt -a -s 1.txt ]; do :; done"
    launches = sh(script, ranks=2, files=("{rank}.txt",))
    assert [launch.files for launch in launches] == [{"0.txt": b"2\n"}, {"1.txt": b"2\n"}]


def test_a_rank_that_dies_stops_the_rest_and_takes_the_blame(sh, nap):
    launches = sh(f"[ $RANK = 1 ] && exit 4; {nap}", ranks=3)
    assert [launch.bystander for launch in launches] == [True, False, True]
    assert launches[1].failure == "exited with status 4"
    assert not processes_with(nap)


@linux
def test_a_program_is_pinned_to_cores_by_number(sh):
    core = max(os.sched_getaffinity(0))
    (launch,) = sh("grep Cpus_allowed_list /proc/self/status", cpus=(core,))
    assert launch.stdout.split()[1] == str(core).encode()
    assert "`cpus` was ignored" in sh("true", cpus=(999,))[0].notes[0]


def test_teardown_runs_in_full_after_a_cancel_or_a_failed_setup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    teardown = ("echo stuck >&2; false", "rm up")
    device = host.discover()[0].connect()
    failing = Preparation(setup=("touch up", "echo denied >&2; false"), teardown=teardown)
    with pytest.raises(DeviceError, match="failed on the host: denied"), device.session(failing):
        pass
    assert not (tmp_path / "up").exists()
    with device.session(Preparation(setup=("touch up",), teardown=teardown)) as notes:
        assert (tmp_path / "up").exists()
        device.cancel()
    assert not (tmp_path / "up").exists()
    assert notes == [f"The `teardown` command `{teardown[0]}` failed on the host: stuck."]
