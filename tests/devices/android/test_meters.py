"""Clocks and energy, on a phone with a model of both."""

import pytest

from devbench.devices.android import energy, hardware
from devbench.devices.android.clocks import Clocks, ClusterState, Snapshot, parse_snapshots
from devbench.devices.android.hardware import Core
from devbench.devices.cores import ranges
from devbench.devices.protocol import Command
from tests.devices.android.bench import Bench, once
from tests.rig import needs
from tests.rig.phones.silicon import IDLE_WATTS, LOADED_RAIL, Silicon

ENERGY = frozenset({"energy"})


def test_a_launch_has_its_clusters_mean_clocks_and_knows_of_a_cap(bench, phone):
    """The program itself moves the counters on, so that the means are exact."""
    big = phone.clusters[-1]
    name, policy = f"cpu{ranges(big.cores)}", f"/{big.policy}"
    big.set("stats/time_in_state", f"300000 0\n1000000 0\n{big.states[-1]} 0")
    staged = bench.stage(
        f"printf '300000 %s\\n1000000 %s\\n{big.states[-1]} %s\\n' $1 $2 $3 "
        f"> {policy}/stats/time_in_state; echo $4 > {policy}/scaling_max_freq"
    )
    free = once(staged, args=("0", "0", "50", str(big.states[-1])))
    assert (free.clocks, free.capped) == ({name: big.states[-1] * 1000}, False)
    capped = once(staged, args=("10", "30", "50", "1000000"))
    assert (capped.clocks, capped.capped) == ({name: 825e6}, True)
    assert (capped.stdout, capped.stderr) == (b"", b"")


def launch_on(clocks, limits, **ticks):
    """Whether a launch was capped, with these limits around it and ticks at low, mid and top."""
    states = {1: "low", 2: "mid", 3: "top"}
    before, after = Snapshot(0.0), Snapshot(1.0)
    before.clusters[0] = ClusterState(limits[0], dict.fromkeys(states, 5))
    after.clusters[0] = ClusterState(limits[1], {k: 5 + ticks.get(v, 0) for k, v in states.items()})
    return clocks.capped("a workload", before, after)


def test_a_limit_is_a_cap_only_if_it_is_new_and_was_reached():
    assert not launch_on(Clocks({0: Core(top_khz=3, limit_khz=2)}), (2, 2), mid=100)
    clocks = Clocks({0: Core(top_khz=3, limit_khz=3)})
    assert not launch_on(clocks, (2, 2), low=100)
    assert launch_on(clocks, (3, 2), top=70, mid=30)


@pytest.mark.parametrize("limit", [3, None])
def test_a_cap_that_no_limit_shows_is_told_from_light_load(limit):
    clocks = Clocks({0: Core(top_khz=3, limit_khz=limit)})
    assert launch_on(clocks, (limit, limit), mid=100) is False
    assert launch_on(clocks, (limit, limit), top=100) is False
    assert launch_on(clocks, (limit, limit), low=100) is False
    assert launch_on(clocks, (limit, limit), top=20, mid=80) is True


def test_work_that_moved_to_another_cluster_is_no_cap():
    clocks = Clocks(dict.fromkeys((0, 1), Core(top_khz=3, limit_khz=3)))

    def capped(*busiest):
        before, after = Snapshot(0.0), Snapshot(1.0)
        for first, khz in enumerate(busiest):
            before.clusters[first] = ClusterState(3, dict.fromkeys((1, 2, 3), 0))
            after.clusters[first] = ClusterState(3, before.clusters[first].ticks | {khz: 100})
        return clocks.capped("a workload", before, after)

    assert [capped(3, 1), capped(2, 3), capped(2, 3), capped(2, 1)] == [False, False, False, True]


def test_clocks_that_cannot_be_read_are_unknown():
    clocks, (before, after) = Clocks({0: Core(top_khz=3)}), parse_snapshots("uptime\ncore 0\n" * 2)
    assert (clocks.means(before, after), clocks.capped("any", before, after)) == ({}, None)


def test_a_real_phones_clusters_and_states_are_read():
    def capture(name):
        return needs.shared(f"captures/{name}-pixel-8.txt").read_text()

    clocks, printed = Clocks(hardware.parse_cores(capture("cpufreq"))), "uptime 9.50 1.00\n"
    for core in (0, 4, 8):
        lines = capture("time-in-state").splitlines()
        table = [line.split(":")[1] for line in lines if f"cpu{core}/cpufreq/stats" in line]
        printed += "\n".join([f"core {core}", *table, ""])
    later = printed.replace("1704000 9901", "1704000 9911").replace("880000 3209", "880000 3210")
    assert clocks.means(*parse_snapshots(printed + later)) == {"cpu0-3": 1704e6, "cpu8": 880e6}


@pytest.fixture
def quick_rails(monkeypatch):
    monkeypatch.setattr(energy, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(energy, "FEWEST_READINGS", 5)


def test_energy_is_what_the_rails_used_during_the_launch_alone(quick_rails, bench, phone):
    Silicon(phone)
    staged = bench.stage("sleep 0.15; work 200 5000; sleep 0.15")
    first, second = staged.launch(Command(counters=ENERGY, ranks=2))
    idle = {name: watts * first.seconds for name, watts in IDLE_WATTS.items()}
    assert first.rails == pytest.approx({**idle, LOADED_RAIL: idle[LOADED_RAIL] + 2}, abs=0.06)
    assert first.counters == {"energy": pytest.approx(sum(first.rails.values()))}
    assert (first.notes, second.counters) == ((), {})
    assert not list(phone.folder.glob("data/misc/perfetto-traces/*"))


def test_a_short_launch_says_so_and_is_not_traced_again(monkeypatch, bench, phone):
    monkeypatch.setattr(energy, "POLL_SECONDS", 0.1)
    monkeypatch.setattr(energy, "FEWEST_READINGS", 200)
    silicon, staged = Silicon(phone), bench.stage("true")
    for _ in range(2):
        launch = once(staged, counters=ENERGY)
        assert launch.counters == {}
        assert "cannot tell the energy of a launch under 20 s" in launch.uncounted["energy"]
    assert silicon.traces == 2, "the probe and the first launch"


@pytest.mark.parametrize("lacking", ["rails", "service", "perfetto"])
def test_a_phone_without_rails_says_so_and_measures_the_rest(quick_rails, phone, tmp_path, lacking):
    if lacking == "rails":
        Silicon(phone, rails=False)
    elif lacking == "perfetto":
        (phone.folder / "bin/perfetto").unlink()
    with Bench(phone, tmp_path).session() as bench:
        launch = bench.run("echo ran", counters=ENERGY | {"memory"})
    assert (launch.stdout, list(launch.counters)) == (b"ran\n", ["memory"])
    assert "cannot tell energy: it has no power rails" in launch.notes[0]


def test_rails_that_were_not_read_all_along_give_no_number():
    steady = {seconds / 4: 2.0 * seconds / 4 for seconds in range(4, 41)}
    assert energy.joules_between({"a": steady}, 1.1, 9.1) == {"a": 16.0}
    assert energy.joules_between({"a": steady}, 0.5, 9.1) is None
    assert energy.joules_between({"a": steady, "reset": steady | {5.0: 0.0}}, 1.1, 9.1) is None
    assert energy.parse_trace(b"\x0a\x7fcut short") == {}
    seldom = {"a": {float(seconds): 2.0 * seconds for seconds in range(31)}}
    assert energy.joules_between(seldom, 0.4, 30.4) == {"a": 60.0}
    assert energy.joules_between(seldom, 0.4, 31.4) is None
    with pytest.raises(energy.TooShortError, match="20 s"):
        energy.joules_between(seldom, 1.1, 9.1)
