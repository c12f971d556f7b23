import os
import resource
import shutil
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from devbench.devices import exits
from devbench.devices.android import adb
from devbench.devices.cores import name_cores
from devbench.devices.protocol import Command
from devbench.system.errors import DevbenchError
from tests.devices.android.bench import MB, Bench, once, payload, sleepers

AWKWARD = (
    "two words",
    'it\'s "quoted"',
    "$(touch /rig/ran) `touch /rig/ran` ${HOME}",
    "line\nbreak\\n",
    "模型 نموذج",
    "-rf",
    "{a,b}*",
)


def compile_c(folder, source, *flags):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    built = folder / "built"
    subprocess.run(["cc", "-xc", "-", "-o", built, *flags], input=source.encode(), check=True)
    return built.read_bytes()


def test_a_launch_gives_both_streams_its_status_and_its_time(bench):
    launch = bench.run(r"printf 'a\0\036b'; printf err >&2; cat; sleep 0.1; exit 3")
    assert (launch.stdout, launch.stderr) == (b"a\0\x1eb", b"err")
    assert (launch.exit_status, launch.failure) == (3, "exited with status 3")
    assert 0.1 <= launch.seconds < 60
    assert bench.run("kill -SEGV $$").failure == "was killed by SIGSEGV"


def test_a_process_with_over_a_thousand_open_files_still_pushes_and_launches(bench):
    with ExitStack() as stack:
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        stack.callback(resource.setrlimit, resource.RLIMIT_NOFILE, limits)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 2048), limits[1]))
        for _ in range(1024):
            stack.callback(os.close, os.open(os.devnull, os.O_RDONLY))
        assert bench.run("printf done").stdout == b"done"


def test_arguments_and_variables_arrive_intact(bench, phone):
    args = (*AWKWARD, "", "x" * 70_000)
    staged = bench.stage(r"""printf '%s\0' "$@" "$PLAIN" """)
    launch = once(staged, args=args, env={"PLAIN": " ".join(AWKWARD)})
    assert launch.stdout.decode().split("\0")[:-1] == [*args, " ".join(AWKWARD)]
    assert not (phone.state / "ran").exists()
    with pytest.raises(DevbenchError, match="NUL"):
        once(staged, args=("a\0b",))


def test_variables_that_a_shell_cannot_hold_arrive_too(bench, lab):
    env = bench.stage((lab.rig / "programs/toybox").read_bytes(), name="env")
    lines = once(env, env={"a.b": "1 2", "RANDOM": "seed"}).stdout.splitlines()
    assert {b"a.b=1 2", b"RANDOM=seed"} <= set(lines)


def test_file_names_arrive_intact(bench, phone):
    names = [name.replace("/", "_") for name in AWKWARD] + ["long" * 50]
    files = {f"{name}/{name}": name for name in names}
    resources = {str(number): name for number, name in enumerate(names)}
    staged = bench.stage('cat "$@"', files, resources, name="-my $(program)", folders=["empty"])
    paths = tuple(f"{staged.resources[str(number)]}/{name}" for number, name in enumerate(names))
    inode = (phone.tmp / "devbench/run/0000").stat().st_ino
    assert once(staged, args=paths).stdout.decode() == "".join(names)
    assert (phone.tmp / "devbench/run/0000").stat().st_ino == inode, "taken for damaged"
    assert (phone.tmp / "devbench/run/0000/empty").is_dir()


def test_base_and_head_run_in_folders_of_equal_length(bench):
    base, head = (bench.run(f'pwd; echo "$LD_LIBRARY_PATH" # {side}') for side in ("base", "h"))
    folder, libraries = base.stdout.split()
    assert folder == libraries
    assert base.stdout != head.stdout
    assert len(base.stdout) == len(head.stdout)


def test_a_library_is_found_beside_the_program_or_named_as_missing(bench, tmp_path):
    library = compile_c(tmp_path, "int answer(void) { return 0; }", "-shared", "-fPIC")
    (tmp_path / "libanswer.so").write_bytes(library)
    source = "int answer(void); int main(void) { return answer(); }"
    program = compile_c(tmp_path, source, f"-L{tmp_path}", "-lanswer")
    assert once(bench.stage(program, {"libanswer.so": library})).failure is None
    assert "without the library libanswer.so" in once(bench.stage(program)).failure


def test_a_program_that_cannot_start_is_named_for_what_it_is(bench, tmp_path):
    main = "int main(void) { return 0; }"
    native = compile_c(tmp_path, main)
    for program, reason in {
        native[:18] + (243).to_bytes(2, "little") + native[20:]: "wrong ABI: riscv64, where",
        compile_c(tmp_path, main, "-Wl,-I/nowhere/ld-musl.so.1"): "loader /nowhere/ld-musl.so.1",
        b"#!/usr/bin/env python3\n": "needs the interpreter /usr/bin/env",
        b"#!/system/bin/sh\r\n": "Windows line ends",
        b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n": "Git LFS pointer",
        b"\xcf\xfa\xed\xfe" + bytes(100): "built for macOS",
    }.items():
        assert reason in once(bench.stage(program)).failure


CHILDREN = (
    "trap '' HUP TERM; sleep 600 & setsid sleep 600 & env -i /bin/sleep 600 &\n"
    "env -i /bin/setsid /bin/sh -c ': > detached; exec /bin/sleep 600' &\n"
    "until [ -e detached ]; do sleep 0.01; done; echo begun"
)


def test_a_hung_program_is_killed_with_its_children(bench, phone, monkeypatch):
    """The launch's clock stands still until the children are there."""
    lines = []
    monkeypatch.setattr(adb, "time", SimpleNamespace(monotonic=lambda: 2 * ("begun" in lines)))
    launch = bench.run(f"{CHILDREN}; sleep 600", timeout=1, echo=lines.append)
    assert launch.failure == "was still running at its timeout of 1 s"
    assert (launch.stdout, launch.exit_status) == (b"begun\n", None)
    assert not sleepers(phone)


def test_children_neither_hold_a_launch_open_nor_outlive_it(bench, phone):
    assert bench.run(CHILDREN, timeout=60).failure is None
    assert not sleepers(phone)


def test_a_process_that_is_not_the_launchs_lives_on(bench, phone):
    phone.shell("trap '' HUP; setsid sleep 600 < /dev/null > /dev/null 2>&1 &")
    bench.run("true")
    assert sleepers(phone)


def test_a_program_is_the_first_to_be_killed_when_memory_runs_out(bench):
    assert bench.run("cat /proc/$$/oom_score_adj").stdout == b"1000\n"


def test_endless_output_is_capped(bench, phone, monkeypatch):
    monkeypatch.setattr(exits, "LIMIT", MB)
    launch = bench.run("trap '' HUP PIPE; sleep 600 & yes", timeout=60)
    assert (launch.failure, len(launch.stdout)) == ("printed more than 1 MiB", MB)
    assert not sleepers(phone)
    assert bench.run("truncate -s 2M out", files=("out",)).failure == exits.too_big("out")


def test_only_files_that_this_launch_wrote_are_returned(bench):
    script = '[ "$1" ] || exit 0; mkdir -p out/deep; echo 1 > a.json; echo 2 > "out/deep/b c.json"'
    staged = bench.stage(script, {"tokenizer.json": "{}"})
    wanted = ("./*.json", "out/**/*.json")
    launch = once(staged, args=("write",), files=wanted)
    assert launch.files == {"a.json": b"1\n", "out/deep/b c.json": b"2\n"}
    assert once(staged, files=wanted).files == {}


def test_logcat_holds_this_launch_alone(bench):
    staged = bench.stage('log -t bench "$1"')
    once(staged, args=("earlier",))
    launch = once(staged, args=("later",), logcat=True)
    assert b"bench: later" in launch.logcat
    assert b"earlier" not in launch.logcat


def test_echo_is_given_a_command_that_works_after_the_session(phone, lab, tmp_path):
    lines, core = [], min(os.sched_getaffinity(0))
    script = 'echo "$1"; cat data; rm data; taskset -p $$ | cut -d: -f2; printf last'
    with Bench(phone, tmp_path).session() as bench:
        staged = bench.stage(script, {"data": "mine\n"})
        once(staged, args=("it's",), cpus=(core,), echo=lines.append)
    assert lines[1:] == ["it's", "mine", f" {1 << core:x}", "last"]
    path = f"{os.path.dirname(lab.adb_path)}:{os.environ['PATH']}"  # noqa: PTH120
    again = subprocess.check_output(lines[0], shell=True, env=os.environ | {"PATH": path})
    assert again.decode().split("\n") == lines[1:]
    with Bench(phone, tmp_path).session():
        assert not (phone.tmp / "devbench/run").exists()


def test_ranks_run_at_once_and_each_has_its_own_result(bench):
    staged = bench.stage(
        'echo "$RANK of $WORLD_SIZE" | tee out$RANK\n'
        "until [ -e out$((1 - RANK)) ]; do sleep 0.01; done"
    )
    launches = staged.launch(Command(ranks=2, files=("out{rank}",), timeout=60))
    assert [each.stdout for each in launches] == [b"0 of 2\n", b"1 of 2\n"]
    assert [list(each.files) for each in launches] == [["out0"], ["out1"]]


def test_a_rank_that_dies_stops_the_others(bench, phone):
    staged = bench.stage("[ $RANK = 1 ] && exit 4; trap '' HUP; sleep 600")
    launches = staged.launch(Command(ranks=3, timeout=200))
    assert [each.bystander for each in launches] == [True, False, True]
    assert launches[1].failure == "exited with status 4"
    assert not sleepers(phone)


@pytest.fixture
def offline_core(phone):
    phone.write("sys/devices/system/cpu/cpu999/online", "0")


def test_cpus_pin_the_program(offline_core, bench):
    little, *big = sorted(os.sched_getaffinity(0))
    staged = bench.stage("taskset -p $$")

    def mask(launch):
        return int(launch.stdout.split()[-1], 16)

    assert mask(once(staged, cpus=(little,))) == 1 << little
    on_big = once(staged, cpus="big")
    assert mask(on_big) == sum(1 << core for core in big or [little])
    assert not big or on_big.notes[0].startswith(f"`cpus: big` is {name_cores(big)} on this phone")
    (note,) = once(staged, cpus=(little, 999)).notes
    assert "refused core 999" in note
    with pytest.raises(DevbenchError, match="names core 1000"):
        once(staged, cpus=(1000,))


def test_a_pin_that_fails_in_the_launch_itself_is_reported(bench, phone):
    """A core that Android has just taken offline cannot be pinned to."""
    core = min(os.sched_getaffinity(0))
    refuses = "[[ $# = 3 && $PWD = */run/* ]] && echo 'taskset: Invalid argument' >&2 && exit 1"
    phone.tool("taskset", f'{refuses}\nexec toybox taskset "$@"')
    launch = bench.run("echo ran", cpus=(core,))
    assert (launch.stdout, launch.stderr) == (b"ran\n", b"")
    assert launch.notes == (f"The phone refused core {core} in some launches: not pinned.",)


def test_peak_memory_is_the_programs_own(bench, tmp_path):
    source = """
        #include <stdlib.h>
        #include <string.h>
        int main(int argc, char **argv) {
          size_t size = atoi(argv[1]) << 20;
          return *(volatile char *)memset(malloc(size), 0, size);
        }"""
    staged = bench.stage(compile_c(tmp_path, source, "-fno-builtin"))
    small, large = (once(staged, args=(mb,), counters={"memory"}) for mb in ("10", "60"))
    assert large.counters["memory"] - small.counters["memory"] == pytest.approx(50 * MB, rel=0.03)
    assert (large.stdout, large.stderr, large.notes) == (b"", b"", ())


def test_instructions_are_counted_and_the_restriction_is_put_back(lab, tmp_path):
    phone = lab.phone(
        instructions=1,
        properties={"security.perf_harden": "1"},
        tools={"setprop": 'echo "$*" > /rig/set'},
    )
    both = {"instructions", "memory"}
    with Bench(phone, tmp_path).session() as bench:
        launch = bench.run("echo 1234567 > /rig/instructions; echo mine", counters=both)
        assert (launch.counters["instructions"], launch.stdout) == (1234567, b"mine\n")
        assert launch.counters["memory"] > 0
        assert bench.run("kill -ABRT $$", counters=both).exit_status == 134
    assert (phone.state / "set").read_text() == "security.perf_harden 1\n"


def test_a_phone_without_counters_says_so_and_still_measures(bench, phone):
    phone.tool("toybox", "echo 'time: Unknown option v' >&2; exit 1")
    launch = bench.run("echo ran", counters={"instructions", "memory"})
    assert (launch.failure, launch.stdout, launch.counters) == (None, b"ran\n", {})
    assert "no instruction counters" in launch.notes[0]
    assert "cannot tell peak memory" in launch.notes[1]


def test_android_9_is_said_to_have_no_simpleperf(lab, tmp_path):
    phone = lab.phone(instructions=1, properties={"ro.build.version.sdk": "28"})
    with Bench(phone, tmp_path).session() as bench:
        (note,) = bench.run("true", counters={"instructions"}).notes
    assert "no simpleperf, which takes Android 10" in note


def test_a_count_that_simpleperf_warns_of_is_dropped(lab, tmp_path):
    """From Android 14 it prints no share of the time, only this warning."""
    warning = (
        "simpleperf W cmd_stat.cpp:900] It seems the number of hardware events are more than the "
        "number of\navailable CPU PMU hardware counters. That will trigger hardware counter\n"
        "multiplexing. As a result, events are not counted all the time processes"
    )
    counts = 'shift 4; "$@"; echo 812345,instructions:u,1.2,G/sec,'
    phone = lab.phone(tools={"simpleperf": f"{counts}; [ -e /rig/busy ] && echo '{warning}' >&2"})
    with Bench(phone, tmp_path).session() as bench:
        assert bench.run("true", counters={"instructions"}).counters == {"instructions": 812345}
        launch = bench.run("touch /rig/busy", counters={"instructions"})
    assert launch.counters == {}
    assert "no full count of instructions" in launch.notes[0]


def test_other_kinds_of_payload_are_refused(bench, tmp_path):
    with pytest.raises(DevbenchError, match="command of this machine"):
        bench.device.stage(payload(tmp_path, "", kind="command"))
