"""All devices at once, a thread each."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from devbench.measure.case import Case, Observer, Settings, carried_forward, device_fault
from devbench.measure.outcome import CaseLog, clear_logs
from devbench.measure.pairing import CaseRun
from devbench.measure.rounds import DeviceRun
from devbench.results.model import Result, State
from devbench.results.reasons import Reason
from devbench.suite.config import Config


def measure(
    cases: Sequence[Case], config: Config, settings: Settings, logs: Path, observer: Observer
) -> tuple[list[Result], list[Reason]]:
    """Measure the cases; return their results, in order, and notes on the devices.

    SIGINT and SIGTERM cancel it: it then puts the devices back, and returns what it has.
    """
    clear_logs(logs)
    slots: list[CaseRun | list[Result]] = []
    queues: dict[str, list[CaseRun]] = {}
    for number, case in enumerate(cases, start=1):
        if case.target.problem:
            state = State.unavailable(device_fault(case.target.problem))
            slots.append([case.new_result().model_copy(update={"state": state})])
        elif carried := carried_forward(case, settings):
            slots.append(carried)
        else:
            log = CaseLog(logs, number, f"{case.variant.label} {case.target.info.label}")
            slots.append(run := CaseRun(case, settings, log, observer))
            queues.setdefault(case.device.id, []).append(run)
    runs = [DeviceRun(q[0].case.target, q, config, settings, observer) for q in queues.values()]
    _run_together(runs)
    results = [r for slot in slots for r in (slot.finish() if isinstance(slot, CaseRun) else slot)]
    return results, [note for run in runs for note in run.notes]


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
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    before = {number: signal.signal(number, cancel) for number in signals}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
