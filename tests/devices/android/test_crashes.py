"""A native crash, and what Android's crash log says of it."""

from devbench.devices.android.crashes import parse_crashes
from devbench.profiles.recording import Frame
from tests.devices.android.bench import once
from tests.devices.payloads import compile_c
from tests.rig.phones import DEBUGGERD

CRASHES = """
    void decode(volatile int *token) { *token = 1; }
    int main(int argc, char **argv) { if (argc > 1) return 3; decode(0); }"""
FOLDER = "/data/local/tmp/devbench/run/0001"


def logged(pid, *lines):
    return "".join(f"06-16 18:39:59.247 {pid:5} {pid:5} F DEBUG   : {line}\n" for line in lines)


def test_a_crash_has_its_own_backtrace_and_no_other_launch_has(bench, tmp_path):
    program = compile_c(tmp_path / "built", CRASHES, DEBUGGERD).read_bytes()
    staged = bench.stage(program)
    crashed = once(staged)
    assert crashed.failure == "was killed by SIGSEGV"
    assert [frame.function for frame in crashed.backtrace[:2]] == [None, None]
    assert crashed.backtrace[0].file == f"{staged.folder}/bench"
    assert b"signal 11 (SIGSEGV)" in crashed.logcat
    assert b"x0 " not in crashed.logcat
    failed = once(staged, args=("exit",))
    assert (failed.exit_status, failed.backtrace, failed.logcat) == (3, (), b"")


def test_frames_are_read_as_each_release_writes_them():
    log = logged(7, "pid: 5, tid: 6, name: worker  >>> ./bench <<<", "Abort message: 'no (room)'")
    log += logged(9, "pid: 8, tid: 8, name: hal  >>> /vendor/bin/hal <<<", "backtrace:")
    log += logged(9, "    #00 pc 00001000  /vendor/bin/hal")
    log += logged(
        7,
        "backtrace:",
        "      NOTE: Function names and BuildId information is missing for some frames due",
        "      #00 pc 000000000005b730  /apex/libc.so (abort+168) (BuildId: 0a1b)",
        f"      #01 pc 0000000000000a10  {FOLDER}/my bench (f(int (*)(int)) const+4) (BuildId: ff)",
        f"    #02 pc 00008b30  {FOLDER}/libx.so (offset 0x1000)",
        f"    #03 pc 00000010  {FOLDER}/libx.so (offset 0x1000) (g)",
        "      #04 pc 0000000000000000  <unknown>",
        "deallocated by thread 6:",
        f"      #00 pc 0000000000000b20  {FOLDER}/libx.so (free+8)",
    )
    (crash,) = parse_crashes(log, FOLDER)
    assert crash.backtrace == (
        Frame("/apex/libc.so", 0x5B730, "abort", "0a1b"),
        Frame(f"{FOLDER}/my bench", 0xA10, "f(int (*)(int)) const", "ff"),
        Frame(f"{FOLDER}/libx.so", 0x8B30),
        Frame(f"{FOLDER}/libx.so", 0x10, "g"),
        Frame("<unknown>", 0),
    )
    assert "Abort message: 'no (room)'" in crash.summary
