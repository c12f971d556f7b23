"""What `devbench doctor` tries on any device that runs scripts, by the calls that a run makes."""

import hashlib
import math
import os
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from devbench.devices.findings import Checklist, Limits
from devbench.devices.protocol import Command, Device, DeviceError, Exit, Staged
from devbench.profiles.recording import ProfilerError
from devbench.results.model import ALPHA, Condition
from devbench.results.payload import LocalPayload, Payload, PayloadFile
from devbench.stats.power import fewest_pairs, pairs_to_prove
from devbench.system.choices import Counter

REPORT_IT = "Report it, with the transcript."

_BLOB_BYTES = 16_000_000
_AWKWARD = "two 'words' $HOME;\\*é"
_SECONDS = 30.0
_TIMEOUTS = (1.5, 6.0, _SECONDS)
"""A busy device may not even have started the program by the first."""
_STATUS = 42
_LOOPS = 5
_HERTZ = 500


def probe(folder: Path, shell: str) -> LocalPayload:
    """Write the benchmark to try with, and a resource that no device has in its cache."""
    script = (files(__package__) / "probe.sh").read_bytes()
    contents = {"probe": f"#!{shell}\n".encode() + script, "blob": os.urandom(_BLOB_BYTES)}
    described = {}
    for name, data in contents.items():
        (folder / name).write_bytes(data)
        described[name] = PayloadFile(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
    payload = Payload(program="probe", files=described, resources={"blob": "blob"})
    return LocalPayload(payload, {name: folder / name for name in contents}, folder)


def stage(device: Device, local: LocalPayload, findings: Checklist) -> "Probing":
    """Push the probe, and see that it arrived whole."""
    findings.begin("push")
    began = time.monotonic()
    probing = Probing(device.stage(local), findings)
    megabytes, seconds = _BLOB_BYTES / 1e6, time.monotonic() - began
    findings.fine(f"{megabytes:.0f} MB in {seconds:.2f} s: {megabytes / seconds:,.0f} MB/s.")
    probing.launch()
    probing.hash(local.sources["blob"].read_bytes())
    return probing


@dataclass(frozen=True)
class Probing:
    """Launches of the probe. Each method adds findings."""

    staged: Staged
    findings: Checklist

    def launch(self) -> None:
        self.findings.begin("launch")
        command = Command(("echo", _AWKWARD), {"PROBE": _AWKWARD}, _SECONDS, files=("result.txt",))
        launch = self._sound(command)
        arrived = {
            "arguments, variables or output": launch.stdout == f"{_AWKWARD}|{_AWKWARD}".encode(),
            "stderr": launch.stderr == _AWKWARD.encode(),
            "result file": dict(launch.files) == {"result.txt": b"written\n"},
            "wall time": launch.seconds is not None,
        }
        if lost := [name for name, is_intact in arrived.items() if not is_intact]:
            self.findings.broken(f"A launch did not keep its {', '.join(lost)} intact.", REPORT_IT)
        else:
            self.findings.fine("Arguments, variables, both streams and a result file arrive.")

    def hash(self, sent: bytes) -> None:
        self.findings.begin("hash")
        command = Command(("hash", self.staged.resources["blob"]), timeout=_SECONDS)
        digest = self.staged.launch(command)[0].stdout[:64].partition(b" ")[0].decode("latin-1")
        known = hashlib.sha256(sent), hashlib.md5(sent, usedforsecurity=False)
        if not digest:
            self.findings.absent("It has no tool that hashes.", "The push was not checked.")
        elif digest in [each.hexdigest() for each in known]:
            self.findings.fine("What arrived is what was sent.")
        else:
            self.findings.broken(
                "A file arrived with other contents than were sent.",
                "Try another cable and port, with no hub; if it stays so, its storage is failing.",
            )

    def endings(self) -> None:
        """Let one launch time out. The next looks for its processes, and exits with a status."""
        self.findings.begin("timeout")
        for timeout in _TIMEOUTS:
            (hung,) = self.staged.launch(Command(("hang",), timeout=timeout))
            pids = [word.decode() for word in hung.stdout.split() if word.isdigit()]
            if pids or not hung.timed_out:
                break
        (after,) = self.staged.launch(Command(("exit", str(_STATUS), *pids), timeout=_SECONDS))
        if not (hung.timed_out and pids):
            ending = hung.failure or "ended"
            self.findings.broken(f"A program that should start and hang {ending}.", REPORT_IT)
        elif after.stdout:
            cause = "A program's processes outlived its timeout, and would slow later launches."
            self.findings.broken(cause, REPORT_IT)
        else:
            self.findings.fine("A hung program is killed, with a child that detached itself.")
        self.findings.begin("exit status")
        if after.exit_status == _STATUS:
            self.findings.fine(f"Status {_STATUS} comes back.")
        else:
            self.findings.broken(f"Status {_STATUS} came back as {after.exit_status}.", REPORT_IT)

    def loop(self, *args: str, cpus: tuple[int, ...] | None = None) -> Exit:
        return self._sound(Command(("loop", *args), timeout=_SECONDS, cpus=cpus))

    def noise(self) -> list[Exit]:
        self.findings.begin("noise")
        launches = [self.loop() for _ in range(_LOOPS)]
        seconds = [launch.seconds for launch in launches if launch.seconds]
        if len(seconds) == _LOOPS:
            weigh_noise(seconds, self.findings)
        else:
            self.findings.broken("Some launches of a loop had no wall time.", REPORT_IT)
        return launches

    def counter(self, name: Counter, pause: float = 0.0) -> None:
        """Count a launch, which lasts for `pause` seconds more than its loop."""
        self.findings.begin(name, vital=False)
        args = ("loop", str(pause)) if pause else ("loop",)
        (launch,) = self.staged.launch(Command(args, timeout=_SECONDS, counters=frozenset({name})))
        loss = f"`counters: [{name}]` gives nothing here."
        if launch.failure:
            self.findings.broken(f"While it was counted, a loop {launch.failure}.", REPORT_IT)
        elif (count := launch.counters.get(name)) is None:
            self.findings.absent(" ".join([*launch.notes, *launch.uncounted.values()]), loss)
        else:
            figure = {
                "memory": f"A loop peaked at {count / 1e6:.1f} MB.",
                "instructions": f"A loop ran {count:,.0f} of them.",
                "energy": f"A loop took {count:.3g} J.",
            }
            self.findings.fine(" ".join([figure[name], *launch.notes]))

    def profiler(self) -> None:
        self.findings.begin("profiler", vital=False)
        loss = "A regression will not name its functions."
        try:
            (launch,) = self.staged.launch(Command(("loop",), timeout=_SECONDS, profile=_HERTZ))
        except ProfilerError as error:
            self.findings.absent(f"It cannot profile: {error}", loss)
            return
        if launch.recording and launch.recording.samples:
            self.findings.fine(f"A loop gave {len(launch.recording.samples)} samples.")
        else:
            ending = launch.failure or "gave no samples"
            self.findings.broken(f"Under the profiler, a loop {ending}. {loss}", REPORT_IT)

    def _sound(self, command: Command) -> Exit:
        (launch,) = self.staged.launch(command)
        if launch.failure:
            said = " ".join(launch.stderr.decode(errors="replace").split())[-200:]
            raise DeviceError(
                f"A small script {launch.failure}" + (f": {said}." if said else "."),
                "Programs must be allowed to run from that folder: undo any `noexec` or policy."
                if "Permission denied" in f"{launch.failure} {said}"
                else REPORT_IT,
            )
        return launch


def weigh_noise(seconds: Sequence[float], findings: Checklist) -> None:
    """It is noisy where noise would more than double the pairs of a proof of 10%."""
    spread = statistics.stdev(seconds) / statistics.mean(seconds)
    pairs = pairs_to_prove(math.log(1.1), spread * math.sqrt(2), ALPHA)
    detail = (
        f"A loop of {1000 * statistics.median(seconds):.0f} ms varies by {spread:.1%} "
        f"over {len(seconds)} launches: proving 10% would take about {pairs} pairs."
    )
    if pairs <= 2 * fewest_pairs(ALPHA):
        findings.fine(detail)
    else:
        findings.noisy(detail, "`devbench calibrate` finds the quietest way for your benchmark.")


def weigh_condition(condition: Condition, limits: Limits, findings: Checklist) -> None:
    findings.begin("heat")
    celsius, status = condition.temperature, condition.thermal_status
    reading = f"{celsius:g} °C" if celsius is not None else "no temperature"
    reading += "" if status is None else f", thermal status {status}"
    reading += ", clocks capped" * bool(condition.capped)
    if status or condition.capped or (celsius or 0) > limits.max_temperature:
        findings.broken(
            f"It is hot ({reading}), so a run would wait for it.",
            "Let it cool: take off its case, keep it out of the sun, and point a fan at it.",
        )
    elif celsius is None and status is None:
        findings.absent("It tells no temperature.", "No run waits for it to cool: set `cooldown`.")
    else:
        findings.fine(f"{reading[0].upper()}{reading[1:]}.")
    findings.begin("battery")
    if condition.battery is None:
        findings.absent("It tells no charge.", "No run waits for it to charge.")
    elif condition.battery < limits.min_battery:
        findings.broken(
            f"It is at {condition.battery}%, and a run waits for {limits.min_battery}%.",
            "Charge it, on a port or powered hub that gives more than it draws.",
        )
    else:
        findings.fine(f"{condition.battery}%.")
