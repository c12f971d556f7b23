"""Counters and ranks from end to end, through the Python API."""

import os
import shutil
import subprocess
import sys

import pytest

import devbench
from devbench.system.cache import cache_dir
from tests.devices.payloads import compile_c, processes_with, write
from tests.rig import needs

LOOP = "int main(void) { for (volatile long i = 0; i < STEPS; i++) {} }"
# Rank 0 sends a number for each round, and rank 1 sends back its double. Rank 1 times its work;
# rank 0 reports a constant, so that its verdict holds on a busy machine.
RANKS = r"""
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec * 1e3 + t.tv_nsec / 1e6;
}
int main(int argc, char **argv) {
  int rank = atoi(getenv("RANK")), rounds = atoi(argv[1]);
  if (atoi(getenv("WORLD_SIZE")) != 2) return 1;
  int ask = open("ask", rank ? O_RDONLY : O_WRONLY);
  if (rank && DIES) raise(SIGSEGV);
  int answer = open("answer", rank ? O_WRONLY : O_RDONLY);
  for (int round = 1, n = 0; round <= rounds; round++) {
    if (rank) { read(ask, &n, sizeof n); n *= 2; write(answer, &n, sizeof n); }
    else { write(ask, &round, sizeof round); read(answer, &n, sizeof n); }
    if (n != 2 * round) return 2;
    double start = now();
    if (rank) usleep(SLEEP);
    printf("{\"metric\": \"work\", \"value\": %f, \"unit\": \"ms\"}\n", rank ? now() - start : 1);
  }
}
"""


@pytest.fixture
def busy_neighbour():
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as neighbour:
        yield
        neighbour.kill()


@pytest.mark.usefixtures("busy_neighbour")
def test_one_per_cent_more_instructions_is_a_regression_under_callgrind(tmp_path, monkeypatch):
    if not shutil.which("valgrind"):
        pytest.skip("needs valgrind")
    for side, steps in {"base": 1_000_000, "head": 1_010_000}.items():
        compile_c(tmp_path / side / "loop", LOOP, "-static", f"-DSTEPS={steps}")
        benchmarks = "{loop: {binary: loop, counters: instructions}}"
        config = f"{{devices: host, threshold: 0.5%, benchmarks: {benchmarks}}}"
        write(tmp_path / side / "devbench.yml", config)
    write(tmp_path / "bin/perf", "#!/bin/sh\nexit 1")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=os.pathsep)
    report = devbench.compare(
        devbench.run(tmp_path / "head/devbench.yml", base_dir=tmp_path / "base")
    )
    rows = {row.metric: row for row in report.comparisons if row.metric != "payload size"}
    assert list(rows) == ["instructions"]
    assert (report.conclusion, rows["instructions"].evidence) == ("regressed", "paired")
    assert rows["instructions"].change == pytest.approx(0.01, abs=0.001)


def ranks(folder, rounds, sleep=100, dies=0):
    compile_c(folder / "ranks", RANKS, "-w", f"-DSLEEP={sleep}", f"-DDIES={dies}")
    for name in ("ask", "answer"):
        os.mkfifo(folder / name)
    benchmark = f"{{binary: ranks, ranks: 2, args: '{{rounds}}', matrix: {{rounds: {rounds}}}}}"
    return write(folder / "devbench.yml", f"{{devices: host, benchmarks: {{talk: {benchmark}}}}}")


def test_two_ranks_that_talk_give_two_results_for_each_matrix_value(tmp_path):
    results = devbench.run(ranks(tmp_path, [1, 3]), launches=2)
    assert [
        (result.params["rounds"], result.rank, list(map(len, result.metrics["work"].launches)))
        for result in results
    ] == [("1", 0, [1, 1]), ("1", 1, [1, 1]), ("3", 0, [3, 3]), ("3", 1, [3, 3])]


def test_a_slowdown_of_one_rank_names_that_rank(tmp_path):
    ranks(tmp_path / "base", [3])
    head = devbench.run(ranks(tmp_path / "head", [3], sleep=30_000), base_dir=tmp_path / "base")
    report = devbench.compare(head)
    verdicts = {row.rank: row.verdict for row in report.comparisons if row.metric == "work"}
    assert verdicts == {0: "unchanged", 1: "regressed"}
    assert "rank 1" in report.render("markdown")


def test_a_rank_that_dies_is_named_and_leaves_no_process_behind(tmp_path):
    results = devbench.run(ranks(tmp_path, [987654321], dies=1), launches=1)
    assert [result.rank for result in results if "SIGSEGV" in (result.error or "")] == [1]
    assert not any(result.metrics for result in results)
    assert not processes_with("ranks 987654321")


@pytest.mark.parametrize("stderr", ["", "2> /dev/null"])
def test_a_full_disk_is_not_the_authors_fault(project, stderr):
    needs.isolation()
    disk = project.root / "disk"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    try:
        project.config(name="disk/devbench.yml")
        project.program(f"head -c 2000000 /dev/zero > scratch {stderr}", name="disk/bench")
        (disk / "somebody else's").write_bytes(bytes(3 << 20))
        ran = project.devbench("run", "--config", "disk/devbench.yml", "--format", "json")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    assert (ran.status, ran.report["comparisons"][0]["verdict"]) == (3, "unavailable")
    assert f"The host is full: the benchmark ran out of space in {disk}" in ran.err


def test_debug_prints_commands_that_work_until_the_next_run(project):
    project.config("args: ['{payload}/data', two words]", "resources: {data: data}")
    project.program('cat "$1"; echo "$2"')
    project.write("data", "old\n")
    project.store_baseline()
    project.write("data", "new\n")
    ran = project.devbench("run", "--baseline", "base", "--mode", "debug")
    commands = [line for line in ran.err.splitlines() if line.startswith("cd ")]
    pasted = [subprocess.run(line, shell=True, capture_output=True).stdout for line in commands]
    assert sorted(pasted) == [b"new\ntwo words\n", b"old\ntwo words\n"]
    project.store_baseline()
    assert not list((cache_dir() / "sessions").iterdir())
