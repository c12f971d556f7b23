"""A model of a phone's heat, clocks and power rails, and the tracing service that reads them.

Programs load it through the command `work`. Its power warms the phone, which caps its big cluster
as `heat.py` says.
"""

import math
import threading
from pathlib import Path

from google.protobuf import text_format
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos

from tests.rig.phones.heat import Heat

IDLE_WATTS = {"S2M_VDD_CPUCL2": 0.02, "VSYS_PWR_MODEM": 0.08}
LOADED_RAIL = "S2M_VDD_CPUCL2"
TICK = 0.05


def uptime():
    return float(Path("/proc/uptime").read_text().split()[0])


class Silicon:
    """Runs until its phone is closed. With no `heat`, it stays cool."""

    def __init__(self, phone, *, rails=True, heat: Heat | None = None):
        self.heat = heat
        self.traces = 0
        self._phone, self._rails = phone, rails
        self._loads = []
        self._limit = phone.clusters[-1].states[-1]
        phone.write("rig/clock", "100\n")
        phone.write("rig/load", "")
        (phone.state / "traced").mkdir()
        self._new_loads = phone.enter_context((phone.state / "load").open())
        self._stopped = threading.Event()
        thread = threading.Thread(target=self._run)
        thread.start()
        phone.callback(thread.join)
        phone.callback(self._stopped.set)

    def _run(self):
        then = uptime()
        while not self._stopped.wait(TICK):
            spans = list(self._phone.state.glob("traced/*/span"))
            now = uptime()
            for line in self._new_loads.readlines():
                start, ms, milliwatts = map(float, line.split())
                self._loads.append((start, start + ms / 1000, milliwatts / 1000))
            if now > then:
                self._advance(then, now)
            for span in spans:
                self._write_trace(span)
            then = now

    def _busy(self, start, end):
        """The seconds and joules of work between two times."""
        overlaps = [(max(0, min(end, b) - max(start, a)), watts) for a, b, watts in self._loads]
        return sum(s for s, _ in overlaps), sum(s * watts for s, watts in overlaps)

    def _advance(self, then, now):
        *others, big = self._phone.clusters
        seconds, joules = self._busy(then, now)
        big.spend(self._limit, seconds)
        big.spend(big.states[0], max(0, now - then - seconds))
        for cluster in others:
            cluster.spend(cluster.states[0], now - then)
        if not self.heat:
            return
        heat = self.heat
        heat.advance(now - then, joules / (now - then))
        self._limit = max(khz for khz in big.states if khz <= heat.clock * big.states[-1])
        big.set("scaling_max_freq", self._limit)
        self._phone.write("rig/clock", f"{round(100 * self._limit / big.states[-1])}\n")
        self._phone.heat(round(heat.celsius, 1), heat.status, steps=heat.step)

    def _write_trace(self, span):
        """Poll at once and then on each multiple of the period, as `android.power` does."""
        began, ended = (round(float(word) * 1000) for word in span.read_text().split())
        span.unlink()
        config = text_format.Parse(span.with_name("config").read_text(), protos.TraceConfig())
        (source,) = (each.config for each in config.data_sources)
        power, trace = source.android_power_config, protos.Trace()
        trace.packet.add(timestamp=began * 10**6).trace_config.CopyFrom(config)
        if self._rails and source.name == "android.power" and power.collect_power_rails:
            period = max(100, power.battery_poll_ms or 1000)
            ended = min(ended, began + (config.duration_ms or math.inf))
            for ms in (began, *range(began + period - began % period, ended, period)):
                rails = trace.packet.add(timestamp=ms * 10**6).power_rails
                for index, (name, idle) in enumerate(IDLE_WATTS.items()):
                    if ms == began:
                        rails.rail_descriptor.add(index=index, rail_name=name)
                    joules = idle * ms / 1000 + self._busy(0, ms / 1000)[1] * (name == LOADED_RAIL)
                    rails.energy_data.add(index=index, timestamp_ms=ms, energy=round(joules * 1e6))
        self.traces += 1
        span.with_name("partial").write_bytes(trace.SerializeToString())
        span.with_name("partial").replace(span.with_name("trace"))
