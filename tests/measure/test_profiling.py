"""What the profiled launches conclude, on a phone whose samples are scripted."""

from dataclasses import replace

from devbench.profiles.recording import Frame, Sample, SampledStacks
from devbench.report import render
from devbench.results.reasons import Code
from tests.measure.scripted import ScriptedPhone, codes, measured, only_result, printed


def profiled(tmp_path, **sides):
    (profile,) = only_result(judged(tmp_path, **sides)).profiles
    return [growth.name for growth in profile.grew], codes(profile)


def judged(tmp_path, launches=9, **sides):
    """Each side has its metric, and the samples of each function or file: one a millisecond.

    A side may be a function of the launch's number.
    """

    def program(call):
        side = sides[call.side]
        value, counts = side(call.number) if callable(side) else side
        frames = {n: Frame(n, 0) if "/" in n else Frame("/a", 0, n) for n in counts}
        samples = [s for n, k in counts.items() for s in [Sample(0, 1e-3, (frames[n],))] * k]
        return replace(printed(t=value + call.number % 2 / 10), recording=SampledStacks(samples))

    phone = ScriptedPhone(program, can_profile=True)
    return measured(phone, tmp_path / "logs", launches=launches)


def test_a_cause_is_named_though_loading_takes_most_of_the_launch(tmp_path):
    base, head = ((ms, {"load": 3000, "decode": ms}) for ms in (100, 200))
    assert profiled(tmp_path, base=base, head=head) == (["decode"], [])


def test_a_growth_that_is_slight_beside_a_wait_is_no_cause(tmp_path):
    base, head = (2000, {"a": 1500, "b": 500}), (9000, {"a": 1500, "b": 700})
    assert profiled(tmp_path, base=base, head=head) == ([], [Code.NOT_ON_CPU])


def test_sampling_goes_on_while_most_of_the_slowdown_is_unexplained(tmp_path):
    base = 1600, {"large": 1500, "small": 100}
    head = 1800, {"large": 1630, "small": 170}
    assert profiled(tmp_path, base=base, head=head) == (["large", "small"], [])


def test_a_stripped_file_that_grew_gets_its_note_though_it_is_not_in_the_payload(tmp_path):
    base, head = ((ms, {"/opt/engine": ms}) for ms in (2000, 3000))
    assert profiled(tmp_path, base=base, head=head) == (["[engine]"], [Code.NO_SYMBOLS] * 2)


def on_a_busy_device(counts, period):
    """It takes several times its CPU time, and very unevenly."""
    return lambda number: (sum(counts.values()) * (4 + number % period * 0.3), counts)


def test_waiting_for_a_core_hides_no_function_and_cpu_time_is_explained(tmp_path):
    base, head = on_a_busy_device({"dot": 600}, 5), on_a_busy_device({"dot": 750}, 7)
    report = " ".join(render(judged(tmp_path, 30, base=base, head=head), "terminal").split())
    assert "dot: 600 ms → 750 ms" in report
    assert "All CPU time in a launch was 600 ms → 750 ms. Unlike the time that" in report


def test_cpu_time_that_grew_in_step_with_the_slowdown_is_not_called_flat(tmp_path):
    thin = [f"f{number}" for number in range(100)]
    base, head = (8000, dict.fromkeys(thin, 10)), (10400, dict.fromkeys(thin, 13))
    assert profiled(tmp_path, base=base, head=head) == ([], [Code.GROWTH_NOT_PLACED])


def test_nothing_is_said_of_a_slowdown_that_is_unproved_or_does_not_come_again(tmp_path):
    base, slow, unsure = (2000, {"a": 2000}), (4000, {"a": 2000}), ([], [Code.GROWTH_NOT_PLACED])
    assert profiled(tmp_path, base=base, head=slow)[1] == [Code.NOT_ON_CPU]
    assert profiled(tmp_path, base=base, head=slow, launches=4) == unsure
    assert profiled(tmp_path, base=base, head=lambda n: slow if n < 9 else base) == unsure


def test_a_program_that_only_waits_needs_few_samples_to_show_it(tmp_path):
    base, head = (1000, {"a": 4}), (2000, {"a": 4})
    assert profiled(tmp_path, base=base, head=head) == ([], [Code.NOT_ON_CPU])
