"""All devices at once, a thread each."""

import contextlib
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from devbench.judge import Referee
from devbench.measure import soaking
from devbench.measure.case import Case, Observer, Settings, carried_forward, device_fault
from devbench.measure.outcome import CaseLog, clear_logs
from devbench.measure.pairing import CaseRun
from devbench.measure.recording import bound_samples
from devbench.measure.rounds import DeviceRun
from devbench.results.model import Result, State
from devbench.results.reasons import Reason
from devbench.suite.config import Config


def measure(
    cases: Sequence[Case], config: Config, settings: Settings, logs: Path, observer: Observer
) -> tuple[list[Result], list[Reason]]:
    """Measure the cases; return their results, in order, and notes on the devices.

    SIGINT, SIGTERM and SIGHUP cancel it: it then puts the devices back, and returns what it has.
    """
    clear_logs(logs)
    alphas: dict[str, float] = defaultdict(float)
    for case in cases:
        alphas[case.device.id] += case.alpha
    referees = {
        device: Referee(alpha, size=settings.until_known, only=settings.metrics)
        for device, alpha in alphas.items()
    }
    slots: list[CaseRun | list[Result]] = []
    queues: dict[str, list[CaseRun]] = defaultdict(list)
    for number, case in enumerate(cases, start=1):
        if case.target.problem:
            state = State.unavailable(device_fault(case.target.problem))
            slots.append([case.new_result().model_copy(update={"state": state})])
        elif carried := carried_forward(case, settings):
            slots.append(carried)
        else:
            log = CaseLog(logs, number, f"{case.variant.label} {case.target.info.label}")
            slots.append(run := CaseRun(case, settings, referees[case.device.id], log, observer))
            queues[case.device.id].append(run)
    warnings = []
    for device, queue in () if settings.debug or settings.launches else queues.items():
        seconds = sum(settings.time(config))
        warnings += soaking.too_long([run.case for run in queue], alphas[device], seconds)
    for warning in warnings:
        observer.warn(warning)
    runs = [
        DeviceRun(q[0].case.target, q, config, settings, observer, logs.parent)
        for q in queues.values()
    ]
    _run_together(runs)
    results = [r for slot in slots for r in (slot.finish() if isinstance(slot, CaseRun) else slot)]
    bound_samples(results)
    return results, warnings + [note for run in runs for note in run.notes]


def _run_together(runs: Sequence[DeviceRun]) -> None:
    threads = [threading.Thread(target=run.run, daemon=True) for run in runs]
    with _cancelling_on_signals(runs):
        for thread in threads:
            thread.start()
        for thread in threads:
            # A signal that is delivered to another thread would not wake a join with no timeout.
            while thread.is_alive():
                thread.join(0.2)


@contextlib.contextmanager
def _cancelling_on_signals(runs: Sequence[DeviceRun]) -> Iterator[None]:
    def cancel(*_: object) -> None:
        # Not in the handler itself, which may have interrupted the holder of a lock.
        for run in runs:
            threading.Thread(target=run.cancel, daemon=True).start()

    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] if on_main_thread else []
    # Under nohup, a hang-up is meant to be ignored.
    if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        signals = [number for number in signals if number != signal.SIGHUP]
    before = {number: signal.signal(number, cancel) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
