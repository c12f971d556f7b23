"""The energy of a launch, from the phone's power rails, which only Perfetto may read.

Rails lie after the battery, so charging does not disturb them. The battery's own gauge sees the
charger less the load, and is of no use on USB.
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.android.shell import Shell, invocation
from devbench.devices.exits import CapturedStream

POLL_SECONDS = 0.25
FEWEST_READINGS = 20
"""Within a launch. Each of its ends is blurred by up to a quarter of the time between two."""

_TRACE = "/data/misc/perfetto-traces/devbench-rails"
"""Perfetto may not write to /data/local/tmp."""

Readings = dict[str, dict[float, float]]
"""For each rail, the joules that it has used since boot, by the seconds since boot."""


class TooShortError(Exception):
    """A launch was over before the rails had given enough readings."""

    def __init__(self, needed: float) -> None:
        super().__init__(f"it takes {needed:g} s")
        self.needed = needed
        """The seconds that would suffice."""


class Trace:
    """A running trace of the rails."""

    def __init__(self, adb: Adb, shell: Shell, printed: CapturedStream) -> None:
        self._adb, self._shell, self._printed = adb, shell, printed

    def stop(self) -> Readings:
        """Wait for one more reading, and return them all; none if Perfetto failed."""
        self._adb.cancellation.pause(2 * POLL_SECONDS)
        self._adb.send(self._shell, b"\n")
        deadline = time.monotonic() + deadlines.COMMAND
        while self._shell.status is None and time.monotonic() < deadline:
            self._adb.receive([self._shell])
        return parse_trace(self._printed.finish())


@contextmanager
def tracing(adb: Adb, longest: float) -> Iterator[Trace]:
    """Trace the rails, from a reading before the block. It ends by itself after `longest`."""
    config = (
        f"buffers {{ size_kb: 16384 fill_policy: DISCARD }} duration_ms: {_ms(longest)} "
        'data_sources { config { name: "android.power" android_power_config { '
        f"battery_poll_ms: {_ms(POLL_SECONDS)} collect_power_rails: true }} }} }}"
    )
    printed, said = CapturedStream(), bytearray()
    with adb.shell(invocation("trace_rails", config, _TRACE), printed.add, said.extend) as shell:
        # Its first line says that it has connected, or why it cannot.
        deadline = time.monotonic() + deadlines.ANSWER
        while b"\n" not in said and shell.status is None and time.monotonic() < deadline:
            adb.receive([shell])
        adb.cancellation.pause(2 * POLL_SECONDS)
        yield Trace(adb, shell, printed)


def rail_names(adb: Adb) -> list[str]:
    """Try a trace: before Android 12 nothing else tells, and the tracing service may be off."""
    with tracing(adb, deadlines.COMMAND) as trace:
        return list(trace.stop())


def parse_trace(data: bytes) -> Readings:
    # These definitions take a while to load, and most runs never need them.
    from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace as TraceMessage

    try:
        packets = TraceMessage.FromString(data).packet
    except DecodeError:
        return {}
    names = {r.index: r.rail_name for p in packets for r in p.power_rails.rail_descriptor}
    readings: Readings = defaultdict(dict)
    for packet in packets:
        for rail in packet.power_rails.energy_data:
            seconds = rail.timestamp_ms / 1e3 if rail.timestamp_ms else packet.timestamp / 1e9
            name = str(names.get(rail.index) or f"rail {rail.index}")
            readings[name][seconds] = rail.energy / 1e6
    return dict(readings)


def joules_between(readings: Readings, start: float, end: float) -> dict[str, float] | None:
    """Return what each rail used, or None unless all were read from before to about the end."""
    joules = {}
    for name, series in readings.items():
        times, totals = np.array(sorted(series.items())).T
        if times[0] > start or (np.diff(totals) < 0).any() or len(times) < 2:
            return None
        # Some rails are refreshed less often than they are polled, so the last may not have come.
        pace = max(POLL_SECONDS, round(float(np.median(np.diff(times))), 2))
        if end - start < FEWEST_READINGS * pace:
            raise TooShortError(FEWEST_READINGS * pace)
        if (unread := max(end - times[-1], 0.0)) > pace:
            return None
        first, last = np.interp([start, end], times, totals)
        last += unread * (totals[-1] - totals[-2]) / (times[-1] - times[-2])
        joules[name] = round(float(last - first), 6)
    return joules or None


def _ms(seconds: float) -> int:
    return round(min(seconds, 7 * 24 * 3600) * 1000)  # Perfetto refuses more than a week.
