"""Which functions are named, from samples that are made up."""

from pathlib import Path

import pytest

from devbench.profiles.difference import Expectation, ProfileDifference
from devbench.profiles.flame import flame_graph
from devbench.profiles.loop import Loop
from devbench.profiles.recording import Frame, Sample, SampledStacks, off_beat
from devbench.profiles.stacks import Stacks
from devbench.profiles.symbols import Symbols
from devbench.results.payload import LocalPayload, Payload

STEADY = {"a": 400, "b": 300, "c": 200}


def side(*launches, loop=None):
    """Each launch lists its samples' stacks, as "caller/callee". One is taken each millisecond."""
    stacks = Stacks(Symbols(LocalPayload(Payload(program="b"), {}, Path())))
    for launch in launches:
        frames = (tuple(Frame("/b", 0, f) for f in f"main/{s}".split("/")[::-1]) for s in launch)
        samples = [Sample(n / 1e3, 1e-3, stack) for n, stack in enumerate(frames)]
        stacks.add(SampledStacks(samples), loop)
    return stacks


def of(counts):
    return [stack for stack, count in counts.items() for _ in range(count)]


def grew(base, head):
    growths = ProfileDifference(base, head, Expectation(0.005, True, 0.015)).grew()
    return [
        (one.name, pytest.approx((one.base * 1e3, one.head * 1e3), rel=0.02)) for one in growths
    ]


def between(base, head):
    return grew(side(of(STEADY | base)), side(of(STEADY | head)))


def test_a_function_that_is_inlined_into_one_of_its_callers_is_no_cause():
    base = {"attend": 50, "attend/dot": 400, "mix/dot": 400, "slow": 100}
    head = {"attend": 450, "mix/dot": 400, "slow": 300}
    assert between(base, head) == [("slow", (100, 300))]
    assert between(head, base | {"slow": 500}) == [("slow", (300, 500))]


def test_a_new_call_of_an_old_function_is_a_cause_and_a_moved_call_is_none():
    assert between({"a/copy": 200}, {"a/copy": 200, "b/copy": 300}) == [("copy", (200, 500))]
    assert between({"a/copy": 200}, {"b/copy": 200}) == []


def test_a_new_function_with_several_callers_is_named_once():
    assert between({}, {"a/check": 300, "b/check": 200}) == [("check", (0, 500))]


def test_one_launch_whose_samples_fell_in_step_with_the_loop_names_nothing():
    usual = {"a": 50, "b": 40, "slow": 20, "tiny": 5}
    head = [of(usual | {"slow": 32})] * 12 + [of({"tiny": 127})]
    assert [name for name, _ in grew(side(*[of(usual)] * 13), side(*head))] == ["slow"]


def test_each_launch_is_sampled_at_a_rate_of_its_own():
    rates = {off_beat(2000) for _ in range(20)}
    assert len(rates) > 1
    assert 1800 <= min(rates) <= max(rates) <= 2000


@pytest.mark.parametrize(
    ("before", "after", "repetitions"), [(2000, 0, 1), (0, 300, 1), (2000, 0, 3), (250, 250, 3)]
)
def test_what_runs_before_and_after_a_timed_loop_is_no_cause(before, after, repetitions):
    def timed(slow):
        iteration = of({"hot": 3, "slow": slow})
        count = 600 // len(iteration)
        launch = (["load"] * before + iteration * count + ["free"] * after) * repetitions
        return side(launch, loop=Loop(count * repetitions, 0.6 * repetitions, repetitions))

    assert grew(timed(1), timed(3)) == [("slow", (1, 3))]


def test_a_loop_of_one_long_iteration_keeps_its_stages():
    stacks = side(["load"] * 500 + of({"a": 400, "b": 300, "c": 300}), loop=Loop(1, 1.0))
    assert set(flame_graph(stacks, stacks).names) == {"all", "main", "a", "b", "c"}


def test_a_stack_is_read_once_however_often_it_was_sampled():
    reads = []

    class Watched(Frame):
        def __hash__(self):
            reads.append(self)
            return super().__hash__()

    stacks = side()
    stacks.add(SampledStacks([Sample(0, 1e-3, (Watched("/b", 0, "main"),))] * 100))
    assert (stacks.samples.total(), len(reads)) == (100, 1)
