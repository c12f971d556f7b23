"""What the whole phone did during a launch of a program or an app: its clocks and its energy."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property

from devbench.devices.android import deadlines, energy
from devbench.devices.android.adb import Adb
from devbench.devices.android.clocks import Clocks, Snapshot, parse_snapshots
from devbench.devices.android.hardware import PRINT_CONDITION, Core, parse_dumps
from devbench.devices.protocol import Command, Exit
from devbench.results.model import Condition

_NO_RAILS = "The phone cannot tell energy: it has no power rails that Perfetto can read."
_NO_READINGS = (
    "The phone's power rails were not read all through a launch, so its energy is not known. "
    "`devbench doctor` tries them."
)
PRINT = 'print -r -- "$clocks"'
"""Prints what `Meters.script` has gathered in a shell."""


@dataclass
class Metering:
    """One launch's readings."""

    workload: Hashable
    """Equal for launches that do the same work."""
    wants_energy: bool
    trace: energy.Trace | None
    snapshots: list[Snapshot] = field(default_factory=list)
    rails: energy.Readings = field(default_factory=dict)

    def add(self, printed: str) -> None:
        """Take the snapshots in a shell's output. The earliest and the latest bound the launch."""
        self.snapshots += parse_snapshots(printed)
        self.snapshots.sort(key=lambda snapshot: snapshot.uptime or 0)


class Meters:
    """A prepared phone's clocks and rails."""

    def __init__(self, adb: Adb, cores: Mapping[int, Core]) -> None:
        self._adb = adb
        self._clocks = Clocks(cores)
        self._hopeless: dict[Hashable, str] = {}
        """A note for each workload that is far too short to be worth a trace."""

    @property
    def script(self) -> str:
        """Takes a snapshot, for the shell that runs the program: once before it and once after."""
        return self._clocks.script

    def condition(self) -> Condition:
        """Read its heat and battery, and whether the thermal service or a limit shows a cap."""
        said = self._adb.output(f"{PRINT_CONDITION}; {self.script}; {PRINT}")
        condition = parse_dumps(said)
        signs = {condition.capped, *map(self._clocks.is_limited, parse_snapshots(said))} - {None}
        return condition.model_copy(update={"capped": any(signs) if signs else None})

    def snapshot(self) -> str:
        """Take one by a call of its own, for a program that no script of ours starts."""
        return self._adb.output(f"{self.script}; {PRINT}")

    @contextmanager
    def around(self, folder: str, command: Command) -> Iterator[Metering]:
        """Meter the launch in this block, which is to `add` its snapshots."""
        workload, wanted = (folder, command.args), "energy" in command.counters
        traced = wanted and workload not in self._hopeless and self._has_rails
        longest = 2 * command.timeout + deadlines.COMMAND
        with energy.tracing(self._adb, longest) if traced else nullcontext() as trace:
            metering = Metering(workload, wanted, trace)
            yield metering
            if trace:
                metering.rails = trace.stop()

    def read(self, metering: Metering, launch: Exit) -> Exit:
        """Add the readings to a launch that ran well, or a note on why energy is missing."""
        if launch.failure or len(metering.snapshots) < 2:
            return launch
        before, *_, after = metering.snapshots
        launch = replace(
            launch,
            clocks=self._clocks.means(before, after),
            capped=self._clocks.capped(metering.workload, before, after),
        )
        if not metering.wants_energy:
            return launch
        if not self._has_rails:
            return replace(launch, notes=(*launch.notes, _NO_RAILS))
        rails = self._energy(metering, before.uptime, after.uptime)
        if isinstance(rails, str):
            return replace(launch, uncounted={"energy": rails})
        joules = round(sum(rails.values()), 6)
        return replace(launch, counters={**launch.counters, "energy": joules}, rails=rails)

    def _energy(
        self, metering: Metering, start: float | None, end: float | None
    ) -> dict[str, float] | str:
        """Return the joules by rail, or a note."""
        if not metering.trace:
            return self._hopeless[metering.workload]
        if start is None or end is None:
            return _NO_READINGS
        try:
            return energy.joules_between(metering.rails, start, end) or _NO_READINGS
        except energy.TooShortError as error:
            note = (
                f"The phone cannot tell the energy of a launch under {error.needed:g} s: its power "
                "rails are read too seldom. Make each launch do more work."
            )
            if end - start < error.needed / 2:
                self._hopeless[metering.workload] = note
            return note

    @cached_property
    def _has_rails(self) -> bool:
        return bool(energy.rail_names(self._adb))
