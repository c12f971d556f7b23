import os
import sys

import pytest

from devbench.devices import cores
from devbench.devices.android import hardware
from devbench.devices.host import cores as host
from devbench.suite.fields import parse_cpus
from tests.rig.phones import lab  # noqa: F401
from tests.user import reports

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins")


def phone_with(**files):
    lines = (
        f"/sys/devices/system/cpu/cpu{n}/{name}:{value}"
        for name, values in files.items()
        for n, value in enumerate(values)
    )
    return hardware.speeds(hardware.parse_cores("\n".join(lines)))


@pytest.mark.parametrize(
    ("files", "cluster"),
    [
        ({"cpuinfo_max_freq": [1704] * 4 + [2367] * 4 + [2914]}, "4-7"),
        ({"cpu_capacity": [379] * 2 + [923] * 3 + [867] * 2 + [1024]}, "2-4"),
        ({"cpu_capacity": [160] * 4 + [498] * 2 + [1024] * 2}, "6-7"),
        ({"cpu_capacity": [765] * 6 + [1024] * 2}, "6-7"),
        ({"cpu_capacity": [1024] * 4}, "0-3"),
        ({"cpu_capacity": [400, 400, 1024], "cpuinfo_max_freq": [2000, 2000, 1800]}, "2"),
        ({"cpu_capacity": [1024] * 4, "cpuinfo_max_freq": [1400, 1400, 1800, 1800]}, "2-3"),
        ({"present": [1] * 4, "cpuinfo_max_freq": [1400, 1800, 1800]}, "1-2"),
        ({"present": [1] * 4}, ""),
    ],
)
def test_a_cluster_is_the_most_like_cores_that_are_not_the_slowest(files, cluster):
    assert cores.ranges(cores.chosen("cluster", phone_with(**files))) == cluster


def test_a_desktops_favoured_cores_are_like_the_others_of_their_kind(tmp_path):
    for number, khz in enumerate([5500, 5800, 5500, 4300, 4300, 4300, 4300]):
        (tmp_path / f"cpu{number}/cpufreq").mkdir(parents=True)
        (tmp_path / f"cpu{number}/cpufreq/cpuinfo_max_freq").write_text(f"{khz}\n")
    assert cores.chosen("cluster", host.speeds(list(range(7)), tmp_path)) == (0, 1, 2)


@pytest.mark.parametrize("typed", ["4-6", "4, 5,6", "[4, 5, 6]", [6, "4-5"]])
def test_cores_may_be_typed_in_any_usual_way(typed):
    assert parse_cpus(typed) == (4, 5, 6)


@pytest.mark.parametrize(
    ("counts", "busy"), [([1, 9, 9, 9, 1], 9), ([9, 9, 1, 9, 9], None), ([4] * 5, None)]
)
def test_only_threads_that_stay_busy_are_too_many(monkeypatch, counts, busy):
    monkeypatch.setattr(cores, "_FIRST_PAUSE", 0)
    threads, looks = cores.BusyThreads(), iter(counts)
    for _ in range(len(counts) + 1):
        threads.look(looks.__next__)
    assert [note.partition(",")[0] for note in threads.finish(4)] == [
        f"It kept {busy} threads busy on 4 cores"
    ] * bool(busy)
    threads.look(looks.__next__)
    assert threads.finish(4) == []


@linux
@pytest.mark.parametrize("device", ["host", "android"])
def test_a_program_is_told_how_many_cores_it_is_pinned_to(project, lab, device):  # noqa: F811
    lab.phone()
    project.program(reports("$1"))
    args = "--device", device, "--cpus", "cluster", "--launches", "1", "--format", "json"
    row = project.devbench("run", *args, "--", "./bench", "{cores}").row()
    allowed = sorted(os.sched_getaffinity(0))
    expected = host.pinned("cluster") if device == "host" else allowed[1:] or allowed
    assert row["head"] == len(expected)
    results = (project.root / "devbench-out/results.json").read_text()
    assert f"`cpus: cluster` is {cores.name_cores(expected)} on this" in results


@linux
@pytest.mark.parametrize("device", ["host", "android"])
def test_more_busy_threads_than_cores_is_said(project, lab, device):  # noqa: F811
    lab.phone()
    project.program("for i in 1 2 3; do while :; do :; done & done; sleep 2", reports(1))
    core = str(min(os.sched_getaffinity(0)))
    ran = project.devbench("run", "--device", device, "--cpus", core, "--launches", "1", "./bench")
    assert "It kept 3 threads busy on 1 core" in " ".join(ran.out.split())


def test_a_wrong_cpus_names_the_choices(project):
    project.program()
    ran = project.devbench("run", "--cpus", "7-4", "./bench")
    assert "--cpus: '7-4' must be cluster, big, or core numbers" in ran.err
