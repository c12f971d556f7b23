"""All devices at once: a thread for each, and one queue."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from devbench.judge.shares import SLOWDOWN_SHARE, alpha_of
from devbench.measure import soaking
from devbench.measure.case import Case, Observer, Settings, device_fault, without_launches
from devbench.measure.case_run import CaseRun
from devbench.measure.dispatch import Dispatcher
from devbench.measure.outcome import CaseLog, clear_logs
from devbench.measure.recording import bound_samples
from devbench.measure.worker import Worker
from devbench.results.model import Result, Results, State
from devbench.results.reasons import Reason
from devbench.suite.config import Config


def measure(
    cases: Sequence[Case],
    part: Results,
    config: Config,
    settings: Settings,
    logs: Path,
    observer: Observer,
) -> tuple[list[Result], list[Reason]]:
    """Measure the cases; return their results, in order, and notes on the devices.

    `part` is the file that they will be in, with its baseline, history and budget.
    SIGINT, SIGTERM and SIGHUP cancel it: it then puts the devices back, and returns what it has.
    """
    clear_logs(logs)
    slots: list[CaseRun | list[Result]] = []
    for number, case in enumerate(cases, start=1):
        if problem := case.targets[0].problem:
            state, kept = (
                State.unavailable(device_fault(problem)),
                case.earlier or [case.new_result()],
            )
            slots.append([one.model_copy(update={"state": state}) for one in kept])
        elif carried := without_launches(case, settings):
            slots.append(carried)
        else:
            log = CaseLog(logs, number, f"{case.variant.label} {case.device.label}")
            slots.append(CaseRun(case, settings, part, cases, log, observer))
    runs = [slot for slot in slots if isinstance(slot, CaseRun)]
    warnings = []
    if not part.launches:
        alpha = SLOWDOWN_SHARE * alpha_of(part) / max(len(runs), 1)
        warnings = soaking.too_long([run.case for run in runs], alpha, sum(settings.time(config)))
    for warning in warnings:
        observer.warn(warning)
    runs.sort(key=lambda run: not _regressed_before(run.case, part))
    queue = Dispatcher(runs, part, settings)
    targets = {target.info.id: target for run in runs for target in run.case.targets}
    workers = [
        Worker(it, queue, config, settings, observer, logs.parent) for it in targets.values()
    ]
    observer.follow(lambda: queue.outlook(max((one.seconds_left for one in workers), default=0)))
    _run_together(workers)
    observer.follow(None)
    results = [r for slot in slots for r in (slot.finish() if isinstance(slot, CaseRun) else slot)]
    bound_samples(results)
    return results, list(dict.fromkeys(warnings + [it for one in workers for it in one.notes]))


def _regressed_before(case: Case, part: Results) -> bool:
    return any(one.is_of(case.new_result()) for one in part.earlier_regressions)


def _run_together(runs: Sequence[Worker]) -> None:
    threads = [threading.Thread(target=run.run, daemon=True) for run in runs]
    with _cancelling_on_signals(runs):
        for thread in threads:
            thread.start()
        for thread in threads:
            # A signal that is delivered to another thread would not wake a join with no timeout.
            while thread.is_alive():
                thread.join(0.2)


@contextlib.contextmanager
def _cancelling_on_signals(runs: Sequence[Worker]) -> Iterator[None]:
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
