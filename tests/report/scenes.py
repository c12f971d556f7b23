"""The runs whose reports are pinned in golden/. Each gives a judgement and its context."""

from dataclasses import replace

from devbench.judge import Remark
from devbench.report import Context
from devbench.results.history import Entry, History, Line
from devbench.results.model import (
    Baseline,
    Condition,
    DeviceInfo,
    Failure,
    Launch,
    Policy,
    State,
    Trial,
)
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence
from tests.report.made import (
    BASE,
    GALAXY,
    IPHONE,
    PIXEL,
    PULL_REQUEST,
    case,
    judged,
    lone,
    metric,
    row,
    said,
)

PUSH = replace(PULL_REQUEST, occasion="push")
GATED = replace(PULL_REQUEST, fails=True)
PAGE = "https://github.com/org/repo/actions/runs/42/artifacts/7"
GENERATION = metric("tg32", "t/s", "higher")
PROMPT = metric("pp512", "t/s", "higher")
SIZE = metric("payload size", "B", headline=False, is_payload_size=True, policy=Policy(exact=True))


def llama(threads=4, device=PIXEL, pairs=16, **fields):
    usual = {
        "conditions": [Condition(temperature=31 + pair / 5) for pair in range(pairs)],
        "order": ["base"] * pairs,
        "seconds": 21.0 * pairs,
    }
    return case("llama", device, params={"threads": str(threads)}, **usual | fields)


def crashed(failure, device):
    return Trial(design="alone", device=device.id, launches=[Launch(side="head", failure=failure)])


def history(levels):
    line = Line(
        benchmark="llama",
        params={"threads": "4"},
        device=PIXEL.id,
        model=PIXEL.model,
        os=PIXEL.os,
        metric="tg32",
        unit="t/s",
        better="higher",
        levels=levels,
        changes=[None] * len(levels),
    )
    return History(entries=[Entry(commit=f"{n:07x}" * 5) for n in range(len(levels))], lines=[line])


def clean():
    return judged(
        row("unchanged", 0.002, PROMPT, llama(pairs=4), base=312.4, pairs=4),
        row("unchanged", -0.004, GENERATION, llama(pairs=4), base=52.7, pairs=4),
        row("unchanged", 0.001, SIZE, llama(pairs=4), base=8_412_160, evidence=Evidence.EXACT),
    ), PULL_REQUEST


def regression():
    return judged(
        row("unchanged", 0.002, PROMPT, llama(), base=312.4, pairs=4),
        row("regressed", -0.053, GENERATION, llama(), base=52.7),
        history=history([50.1, 50.3, None, 50.0, 52.6, 52.9, 52.5, 52.7]),
        reasons=[Code.SIDES_DIFFER(files=["libggml.so"], resources=[], args=[], env=[])],
    ), replace(GATED, label_helps=True, page_url=PAGE)


def mixed():
    twin = DeviceInfo(id="41202FDJH77", model="Pixel 8", kind="android", os="Android 15")
    hot = [Condition(temperature=38 + n / 2, thermal_status=int(n > 4)) for n in range(8)]
    crash = Failure(
        reason=Code.CRASHED(how="was killed by SIGSEGV"),
        exit_status=139,
        log_tail="loading\n\x1b[31mbad tensor\x1b[0m\n",
    )
    old = Failure(
        reason=Code.CRASHED(how="exited with status 1"), exit_status=1, log_tail="no GPU delegate"
    )
    offline = Code.DEVICE_FAULT(cause="R5CT1 is offline.", remedy="Plug its cable in again.")
    iphone = case("resnet", IPHONE, order=["head"] * 16, seconds=48)
    iphone.add(crashed(crash, IPHONE))
    noisy = said("A slowdown of 9% could have been found.")
    return judged(
        row("regressed", -0.053, GENERATION, llama(), base=52.7),
        row("regressed", 0.31, metric("load", "us"), llama(), base=990_000),
        row("improved", 0.12, PROMPT, llama(), base=312.4),
        row(
            "suspect",
            -0.061,
            GENERATION,
            llama(4, twin, 8, conditions=hot, reasons=said("The clocks could not be locked.")),
            base=45.0,
            pairs=8,
            notes=said("The budget ran out. A proof needs `budget: 35m`."),
        ),
        lone("failed", on=case("whisper", state=State.failed(crash))),
        lone("broken", on=case("gpu", state=State.failed(old))),
        lone("unavailable", on=case("llama", GALAXY, state=State.unavailable(offline))),
        lone("unavailable", on=case("whisper", GALAXY, state=State.unavailable(offline))),
        row("inconclusive", 0.02, metric("latency"), iphone, low=-0.05, high=0.09, notes=noisy),
        row("unchanged", 0.001, metric("memory", "KiB"), iphone, base=183_500),
        lone("new", metric("warm start"), iphone, head=3.21),
        lone("removed", metric("cold start"), iphone, base=120.0),
        row("regressed", 0.2, metric("jank", policy=Policy(gate=False)), iphone, base=4.0),
        row("inconclusive", 0.07, metric("score", "", None), iphone, base=1250.0),
        row("unchanged", 0.01, metric("latency p99", headline=False), iphone, base=57.0),
        loosened=[Remark(llama(), "tg32", *said("The threshold rose from 3% to 5%."))],
        suite="llm",
    ), GATED


def no_baseline():
    return judged(
        lone("new", GENERATION, llama(order=[]), head=52.7),
        lone("new", SIZE, llama(order=[]), head=8_412_160),
        baseline=None,
        no_baseline=Code.STORED_PROBLEM(
            cause="No run on main has stored a baseline.",
            remedy="Add `push` on main to the workflow's triggers.",
        ),
    ), PULL_REQUEST


def older_baseline_from_a_fork():
    emulator = DeviceInfo(id="emulator-5554", model="sdk_gphone64", emulator=True)
    return judged(
        row("suspect", 0.08, on=case(device=emulator)),
        baseline=Baseline(commit=BASE, distance=3, merge_base="c0ffee1" * 5),
    ), replace(PULL_REQUEST, from_fork=True)


def base_does_not_build():
    log = "main.c:3: error: no member named 'n_ctx'\nmake: *** [bench] Error 1"
    unbuilt = Code.BASE_NOT_BUILT(commit="c0ffee1" * 5, error="It exited with status 2.", log=log)
    return judged(
        row("suspect", 0.08, notes=(Code.OLDER_BASELINE(commits=3),)),
        baseline=Baseline(commit=BASE, distance=3, merge_base="c0ffee1" * 5),
        reasons=[unbuilt],
    ), replace(PULL_REQUEST, build="make bench")


def different_work():
    fewer = Code.WORK_DIFFERS(what="tokens", base="120", head="2")
    on_cpu = Code.WORK_DIFFERS(what="delegated nodes", base="44 of 44", head="0 of 44")
    on = llama(reasons=[fewer, on_cpu])
    return judged(
        row("incomparable", 0.4, GENERATION, on, notes=(Code.NOT_THE_SAME_WORK(),)),
    ), PULL_REQUEST


def push():
    return judged(
        row("regressed", -0.08, GENERATION, llama(), base=52.7),
        creep=[Remark(llama(), "pp512", *said("It has become 4.1% worse over 30 commits."))],
        history=history([52.6, 52.9, 52.5, 52.7, 48.5]),
        baseline=Baseline(commit=BASE, parent=True),
    ), PUSH


def local():
    return judged(lone("new", GENERATION, head=52.7), baseline=None), Context()


def all_named(text):
    """A run in which every field that a benchmark, config or fork can fill holds `text`."""
    device = DeviceInfo(id=text, model=text, alias=text, os=text, abi=text)
    failure = Failure(reason=Code.CRASHED(how=text), log_tail=f"{text}\n{text}\n.")
    problem = Code.DEVICE_FAULT(cause=text, remedy=text)
    named = metric(text, text, launches=[[1.0], [2.0]])

    def on(number, **fields):
        return case(text, device, params={text: text}, rank=number, **fields)

    measured = on(
        0,
        reasons=[*said(text), Code.STORED_UNPAIRED(text=text)],
        trials=[crashed(failure, device)],
        seconds=1.0,
    )
    line = Line(
        benchmark=text,
        params={text: text},
        rank=0,
        device=text,
        os=text,
        metric=text,
        unit=text,
        levels=[1.0, 2.0],
        changes=[None, 1.0],
        regressed=[f"{text}!"],
    )
    judgement = judged(
        row("regressed", 0.3, named, measured, notes=said(text), base_metric=named),
        row("suspect", 0.3, named, on(1), base=-1.0, notes=said(f"{text} 1")),
        row("suspect", 0.2, named, on(1)),
        lone("failed", on=on(2, state=State.failed(failure))),
        lone(
            "failed",
            named,
            on(3, errors={text: f"{text}."}),
            notes=(Code.ENTRY_FAILED(text=f"{text}."),),
        ),
        lone("unavailable", on=on(4, state=State.unavailable(problem))),
        loosened=[Remark(measured, text, *said(text))],
        creep=[Remark(measured, text, *said(text))],
        baseline=Baseline(commit=f"!{text}", pinned=text),
        no_baseline=problem,
        history=History(entries=[Entry(commit=f"!{text}"), Entry(commit=f"{text}!")], lines=[line]),
        suite=text,
        part=text,
        reasons=said(text),
    )
    return judgement, replace(PULL_REQUEST, commit=f"!{text}", config=text)
