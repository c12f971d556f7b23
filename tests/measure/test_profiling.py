"""What the profiled launches conclude, on a phone whose samples are scripted."""

from dataclasses import replace

from devbench.profiles.recording import Frame, Sample, SampledStacks
from devbench.results.reasons import Code
from tests.measure.scripted import ScriptedPhone, codes, measured, only_result, printed


def profiled(tmp_path, **sides):
    """Each side has its metric, and the samples of each function or file: one a millisecond."""

    def program(call):
        value, counts = sides[call.side]
        frames = {n: Frame(n, 0) if "/" in n else Frame("/a", 0, n) for n in counts}
        samples = [s for n, k in counts.items() for s in [Sample(0, 1e-3, (frames[n],))] * k]
        return replace(printed(t=value + call.number % 2 / 10), recording=SampledStacks(samples))

    phone = ScriptedPhone(program, can_profile=True)
    (profile,) = only_result(measured(phone, tmp_path / "logs", launches=9)).profiles
    return [growth.name for growth in profile.grew], codes(profile)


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
