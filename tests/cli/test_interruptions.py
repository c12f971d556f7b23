"""Whenever a run is killed or the disk fills, a bundle is whole and no ✅ is unmeasured."""

import bisect
import functools
import itertools
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from devbench.judge import judge
from devbench.report import headline
from devbench.results.bundle import open_bundle
from tests.rig import needs
from tests.user import reports

RERUN = "run", "--baseline", "base", "--out", "out", "--launches", "9"
# It dies, as by SIGKILL, just before its Nth change to a file's name or existence.
KILLED = """
import os, sys
from devbench.cli import main

left, folder = int(sys.argv[1]), os.path.abspath("out")

def count(event, args):
    global left
    changes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")
    if changes and os.path.abspath(os.fsdecode(args[0])).startswith(folder):
        left -= 1
        if left < 0:
            os._exit(137)

sys.addaudithook(count)
main(sys.argv[2:])
"""


@pytest.fixture
def rerun(project):
    """`old` is a bundle that is ✅. The checkout is now slower, and would be ❌."""
    project.config("profile: never")
    project.program(reports(100.1))
    project.store_baseline()
    project.program(reports(100.1), "# harmless")
    project.against_baseline("--out", "old")
    project.program(reports(130.1), f"# {random.Random(0).randbytes(20_000).hex()}")
    return project


def state_of(folder):
    """`old` or `new`, having checked that the bundle is wholly that."""
    bundle = open_bundle(Path(folder))
    assert bundle.halves_agree
    (built,) = bundle.build.manifest.payloads
    (program,) = (bundle.build.blob(file.sha256).read_text() for file in built.blobs)
    title = headline(judge(bundle.results))
    assert title.startswith("❌ 1 Regression" if "130.1" in program else "✅ No Regression")
    return "new" if "130.1" in program else "old"


def killed_at(moment):
    """Whether the run lasted until that change to a file, and the state that it left."""
    shutil.rmtree("out", ignore_errors=True)
    shutil.copytree("old", "out")
    command = [sys.executable, "-c", KILLED, str(moment), *RERUN]
    return subprocess.run(command, capture_output=True).returncode == 137, state_of("out")


def test_a_run_that_is_killed_as_it_saves_leaves_the_old_bundle_or_the_new(rerun):
    outcome = functools.cache(killed_at)
    swap = bisect.bisect(range(255), False, key=lambda moment: outcome(moment)[1] == "new")
    assert (outcome(swap - 1), outcome(swap)) == ((True, "old"), (True, "new"))


@pytest.mark.thorough
def test_a_run_that_is_killed_at_any_moment_leaves_the_old_bundle_or_the_new(rerun):
    outcomes = map(killed_at, itertools.count(step=2))
    killed = itertools.takewhile(lambda outcome: outcome[0], outcomes)
    assert [state for (_, state), _ in itertools.groupby(killed)] == ["old", "new"]


def test_a_disk_that_fills_at_any_size_leaves_the_old_bundle_or_the_new(rerun):
    needs.isolation()
    rng, states = random.Random(1), set()
    Path("out").mkdir()
    for kilobytes in (0, *sorted(rng.sample(range(4, 80, 4), 5)), 400):
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", "out"], check=True)
        try:
            shutil.copytree("old", "out", dirs_exist_ok=True)
            free = os.statvfs("out")
            Path("out/filler").write_bytes(bytes(free.f_bavail * free.f_frsize - 1024 * kilobytes))
            ran = rerun.devbench(*RERUN)
            state = state_of("out")
            assert not [path for path in Path("out").rglob("*") if "partial" in path.name]
        finally:
            subprocess.run(["umount", "out"], check=True)
        assert "✅" not in ran.out
        assert "Traceback" not in ran.err
        assert (ran.status, "❌" in ran.out) == (0, True) if state == "new" else ran.status == 2
        states.add(state)
    assert states == {"old", "new"}
    assert "The page is left out" in ran.err
