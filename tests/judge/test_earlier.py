"""A pull request's last regression is measured first, and is fixed once its size is ruled out."""

import random

import pytest

from devbench.judge import judge, to_remember
from devbench.results.model import DeviceInfo, EarlierRegression, Results, State
from devbench.results.reasons import Code
from tests.judge.build import PHONE, metric, noisy, paired, result, results
from tests.measure.scripted import ScriptedPhone, measured


def earlier(change, **fields):
    known = {"benchmark": "llama", "metric": "decode", "model": PHONE.model, "commit": "old"}
    return EarlierRegression(**known | fields, better="lower", change=change)


def after(regression, *measured, **fields):
    part = results(*measured, earlier_regressions=[regression], **{"commit": "new"} | fields)
    return judge(Results.model_validate_json(part.model_dump_json()))


def pairs(head=100, count=20, noise=0.005, **fields):
    return paired(noisy(100, count, noise=noise), noisy(head, count, noise=noise, seed=1), **fields)


def test_a_regression_is_remembered_until_a_push_fixes_it():
    (first,) = to_remember(judge(results(pairs(131), commit="old")))
    assert first == earlier(first.change)
    assert first.change == pytest.approx(0.31, abs=0.01)
    half = after(first, pairs(115))
    (second,) = to_remember(half)
    assert (half.fixed, second.commit) == ((), "new")
    fixed = after(second, pairs(), commit="newer")
    assert (fixed.status, fixed.fixed, to_remember(fixed)) == ("passed", (second,), [])


def test_a_size_under_the_margin_must_be_ruled_out_too():
    measured = pairs(count=8, noise=0.04)
    assert judge(results(measured)).status == "passed"
    judgement = after(earlier(0.035), measured)
    assert (judgement.status, judgement.fixed) == ("undecided", ())
    assert to_remember(judgement) == [earlier(0.035)]


def test_a_metric_that_is_too_noisy_to_check_is_not_excused():
    wild = paired([100, 270] * 4, [270, 100] * 4)
    rest = [pairs(benchmark=name) for name in "abc"]
    assert judge(results(wild, *rest)).status == "passed"
    assert after(earlier(0.2), wild, *rest).status == "undecided"


def test_a_re_run_that_finds_nothing_fixed_nothing():
    judgement = after(earlier(0.3), pairs(), commit="old")
    assert (judgement.status, judgement.fixed) == ("passed", ())


def test_another_model_does_not_answer_for_it():
    other = pairs(device=DeviceInfo(id="1", model="Pixel 8"))
    unplugged = after(earlier(0.3), other, stored=[result(metric([100]))])
    assert (unplugged.status, to_remember(unplugged)) == ("undecided", [earlier(0.3)])
    retired = after(earlier(0.3), other)
    assert (retired.status, retired.fixed, to_remember(retired)) == ("passed", (), [])


def test_it_outlasts_a_push_that_measured_nothing():
    lost = result(state=State.unavailable(Code.CANCELLED()))
    assert to_remember(after(earlier(0.3), lost)) == [earlier(0.3)]


@pytest.mark.parametrize(
    "measured",
    [
        result(state=State(ending="identical")),
        paired(metric([5], exact=True), metric([5], exact=True)),
        result(metric(noisy(100))),
    ],
    ids=["identical", "exact", "stored"],
)
def test_other_evidence_than_pairs_can_fix_it(measured):
    stored = [result(metric(noisy(100, seed=1)))]
    assert after(earlier(0.3), measured, stored=stored).fixed == (earlier(0.3),)


def test_it_is_launched_first_and_until_its_size_is_ruled_out(tmp_path):
    rng = random.Random(0)
    phone = ScriptedPhone(lambda call: 100 * rng.lognormvariate(0, 0.03))
    regression = earlier(0.035, benchmark="c", metric="t", model=phone.model)
    judgement = measured(phone, tmp_path, {name: {} for name in "abc"}, regressed=[regression])
    assert phone.calls[0].benchmark == "c"
    assert (judgement.status, judgement.fixed) == ("passed", (regression,))
    assert [one.benchmark for one in judgement.parts[0].results] == list("abc")
