import os
import shutil
import subprocess

import pytest

from devbench.devices.protocol import Command
from tests.devices.payloads import compile_c, payload_of, write
from tests.rig import needs

BOTH = frozenset({"memory", "instructions"})
WORK = """
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>
int main(int argc, char **argv) {
  long size = atol(argv[1]) << 20;
  volatile char *held = malloc(size);
  for (long i = 0; i < size; i += 1024) held[i] = 1;
  if (argc > 2 && fork()) wait(0);
  return 0;
}"""


@pytest.fixture
def work(device, tmp_path):
    """Touches so many MiB; given a second argument, it then forks."""
    staged = device.stage(payload_of(compile_c(tmp_path / "work", WORK)))
    return lambda *args, counters=BOTH: staged.launch(Command(args, counters=counters))[0]


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Leave on PATH only the named tools."""

    def keep(*names):
        (tmp_path / "bin").mkdir()
        for name in names:
            path = shutil.which(name) or pytest.skip(f"needs {name}")
            write(tmp_path / "bin" / name, f'#!/bin/sh\nPATH={os.environ["PATH"]} exec {path} "$@"')
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    return keep


def test_peak_memory_is_the_programs_own_and_not_inherited(work):
    small, large = (
        work(size, counters=frozenset({"memory"})).counters["memory"] / 2**20
        for size in ("0", "50")
    )
    assert small < 4
    assert large - small == pytest.approx(50, abs=2)


def test_callgrind_counts_the_work_once_and_leaves_out_time_and_memory(work, tools):
    tools("valgrind")
    idle, busy, forked = work("0"), work("50"), work("50", "fork")
    assert busy.counters["instructions"] - idle.counters["instructions"] > 50 * 1024 * 4
    assert forked.counters["instructions"] == pytest.approx(busy.counters["instructions"], rel=0.05)
    assert (busy.failure, busy.seconds, list(busy.counters)) == (None, None, ["instructions"])
    assert "Callgrind" in busy.notes[0]


def test_perf_counts_the_program_and_hides_no_crash(work, sh, tools, tmp_path):
    """Few test machines have counters, so the real perf counts page faults in their place."""
    perf = needs.rig("perf") / "bin/perf"
    if subprocess.run([perf, "stat", "-e", "faults:u", "true"], capture_output=True).returncode:
        pytest.skip("perf is not allowed to count")
    swap = 'for a; do shift; [ "$a" = instructions:u ] && a=faults:u; set -- "$@" "$a"; done'
    tools("sh", "cat", "true")
    write(tmp_path / "bin/perf", f'#!/bin/sh\n{swap}\nexec {perf} "$@"')
    idle, busy = work("0"), work("50")
    assert idle.counters["instructions"] + 20 < busy.counters["instructions"]
    assert idle.counters["memory"] < 4 * 2**20
    assert busy.seconds > 0
    assert sh("kill -SEGV $$", counters=BOTH)[0].failure == "was killed by SIGSEGV"


def test_with_no_counter_the_rest_is_measured_and_a_note_says_why(work, tools, tmp_path):
    tools()
    write(tmp_path / "bin/perf", "#!/bin/sh\necho '<not supported>;;instructions:u;0;100.00;;' >&2")
    launch = work("0")
    assert (launch.failure, list(launch.counters)) == (None, ["memory"])
    assert "Instructions were not counted" in launch.notes[0]
