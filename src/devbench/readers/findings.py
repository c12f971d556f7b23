"""Collects the samples, failures and notes that a format finds, under rules common to all."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from devbench.readers.names import identity_of, tidy
from devbench.readers.numbers import last_place, number
from devbench.readers.reading import Series, UnusableOutputError, check_metrics
from devbench.results.model import DeviceInfo, DeviceKind
from devbench.results.units import Better, direction, factor
from devbench.system.textfile import REPLACED

_MAX_NOTES = 10
_MAX_WORK_VALUES = 20
_MAX_LEADERS = 10


class Findings:
    """What one format found in one output."""

    def __init__(self) -> None:
        self.recognised = False
        """Whether the output is in this format, even if it holds no numbers."""
        self.definition: str | None = None
        self.is_nameless = False
        """Whether only its file's name tells what was measured."""
        self.failures: dict[str, str] = {}
        """What the tool itself says has failed."""
        self.work: dict[str, list[str]] = {}
        """Each fact of the work done, with the different values that the tool's runs gave it."""
        self.amounts: dict[str, list[float]] = {}
        """Likewise, the facts that vary by nature."""
        self.devices: dict[str, DeviceInfo] = {}
        self.identities: dict[str, str] = {}
        """Of the entries whose names depend on their neighbours."""
        self.fallback: str | None = None
        self.iterations: Counter[str] = Counter()
        self.repetitions: Counter[str] = Counter()
        self.selectors: dict[str, str | None] = {}
        """What a filter calls each entry."""
        self._series: dict[tuple[str, int | None], Series] = {}
        """By name and rank. Here `entry` is the entry's own name, and a process may be empty."""
        self._processes: dict[tuple[str, int | None, int, int], list[float]] = {}
        """The same lists of samples, also by the run of the tool and the process within it."""
        self._notes: dict[str, None] = {}
        self._run = 0
        self._places: dict[tuple[str, int | None], str] = {}
        self._duplicates: dict[str, str] = {}

    def new_run(self) -> None:
        """Mark that what follows comes from another start of the tool."""
        self._run += 1
        self._places.clear()

    def entry(
        self, name: str, place: str | None = None, rank: int | None = None, *, full: object = None
    ) -> "ToolEntry":
        """Open one benchmark of the tool. Two of one name, in different `place`s of a run, fail.

        Where a namesake would change its name, `full` is all that could tell the two apart.
        """
        self.recognised = True
        name = tidy(name)
        if full is not None and name not in self.identities:
            self.identities[name] = identity_of(full)
        self.selectors.setdefault(name, name)
        if place is not None:
            first = self._places.setdefault((name, rank), place)
            if first != place:
                self._refuse_duplicates(name, first, place)
        return ToolEntry(self, name, rank)

    def note(self, sentence: str) -> None:
        self.recognised = True
        self._notes[tidy(sentence)] = None

    @property
    def notes(self) -> list[str]:
        notes = list(self._notes)
        more = len(notes) - _MAX_NOTES
        return [*notes[:_MAX_NOTES], f"{more} more notes are not shown."] if more > 1 else notes

    def note_guessed_directions(self, names: Collection[str]) -> None:
        """Say that the format has no direction for these metrics, and that their units gave one."""
        if names:
            listed = ", ".join(islice(names, 3)) + (" and others" if len(names) > 3 else "")
            self.note(
                "This format does not say which way is better, so the direction came from the "
                f"unit, for {listed}. To change that, set `better: higher` or `lower`."
            )

    def note_cut(self, line_number: int) -> None:
        self.note(f"Line {line_number} is cut off or damaged, and was left out.")

    def fail(self, name: str, message: str) -> None:
        self.recognised = True
        self.failures.setdefault(tidy(name), tidy(message) or "failed")
        check_metrics(len(self.failures))

    def did(self, fact: str, value: str | float) -> None:
        """Record a fact of the work done, which must not depend on speed or chance."""
        values = self.work.setdefault(tidy(fact), [])
        value = tidy(f"{value:.15g}" if isinstance(value, float) else str(value))
        if value not in values and len(values) < _MAX_WORK_VALUES:
            values.append(value)
        check_metrics(len(self.work))

    def did_about(self, fact: str, amount: float) -> None:
        """Record an amount of work that differs a little from launch to launch."""
        if math.isfinite(amount):
            self.amounts.setdefault(tidy(fact), []).append(amount)
        check_metrics(len(self.amounts))

    def ran_on(self, name: object, kind: DeviceKind | None = None) -> None:
        """Record the processor that the output names, if it does; or the model, of this `kind`."""
        if isinstance(name, str) and (model := tidy(name)) and model not in self.devices:
            self.devices[model] = DeviceInfo(id=model, model=model, kind=kind)

    def add(self, entry: str, series: Series) -> None:
        key, better = (series.name, series.rank), series.better or direction(series.unit)
        if key not in self._series:
            self._check_letters(series)
            self._series[key] = replace(series, better=better, processes=[], entry=entry)
            check_metrics(len(self._series))
        metric = self._series[key]
        if metric.entry != entry:
            self._refuse_duplicates(series.name, f"one of {metric.entry!r}", f"one of {entry!r}")
            return
        scale = conversion(series, metric.unit)
        if series.better and metric.processes and metric.better not in (None, series.better):
            raise UnusableOutputError(
                f"{series.name!r} is said to be better both lower and higher. Print one direction."
            )
        if better and not metric.better:
            self._series[key] = replace(metric, better=better)
        for index, samples in enumerate(series.processes):
            if (process := (*key, self._run, index)) not in self._processes:
                metric.processes.append(self._processes.setdefault(process, []))
            finite = [value for sample in samples if math.isfinite(value := sample * scale)]
            self._processes[process] += finite
            if series.headline and len(finite) < len(samples):
                self.note(f"Samples of {series.name} that are not finite numbers were left out.")

    def _check_letters(self, series: Series) -> None:
        """A unit that lost a letter has no direction, so that its metric would never gate."""
        problem = "has a byte that is not UTF-8. Print it, or save the file, as UTF-8."
        if REPLACED in series.unit and series.headline:
            raise UnusableOutputError(f"The unit of {series.name!r}, {series.unit!r}, {problem}")
        if REPLACED in series.name + series.unit:
            self.note(f"The name or the unit of {series.name} {problem}")

    def series(self) -> list[Series]:
        """Unless its format says otherwise, a secondary metric follows its entry's headlines."""
        headlines: defaultdict[str | None, dict[str, None]] = defaultdict(dict)
        for metric in self._series.values():
            if metric.headline and len(headlines[metric.entry]) < _MAX_LEADERS:
                headlines[metric.entry][metric.name] = None
        return [
            replace(
                metric,
                processes=processes,
                entry=self.selectors.get(metric.entry or ""),
                follows=metric.follows or (() if metric.headline else (*headlines[metric.entry],)),
            )
            for metric in self._series.values()
            if metric.name not in self._duplicates and metric.entry not in self._duplicates
            if (processes := [samples for samples in metric.processes if samples])
        ]

    def errors(self) -> dict[str, str]:
        """The failures, and the entries that gave no usable number for another reason."""
        empty = {
            metric.name: "reported no finite number"
            for metric in self._series.values()
            if metric.headline and not any(metric.processes)
        }
        return empty | self.failures | self._duplicates

    def _refuse_duplicates(self, name: str, first: str, second: str) -> None:
        message = f"two results have this name, {first} and {second}: rename one"
        self._duplicates.setdefault(name, tidy(message))


@dataclass(frozen=True)
class ToolEntry:
    """One benchmark. Each of its metrics is named by the entry's name and then a label."""

    found: Findings
    name: str
    rank: int | None

    def add(
        self,
        label: str,
        unit: str,
        *processes: Iterable[float],
        better: Better | None = None,
        headline: bool = False,
        operator_of: str | None = None,
        follows: Sequence[str] = (),
        floor: float = 0.0,
    ) -> None:
        """Adds the samples of one process, or of several. By default the unit tells `better`."""
        name = self.name_of(label)
        if not name:
            raise UnusableOutputError("A result in the output has no name. Give it one.")
        samples = [list(process) for process in processes]
        identity = self.found.identities.get(self.name)
        series = Series(
            name,
            tidy(unit),
            better,
            samples,
            headline,
            self.rank,
            operator_of=operator_of,
            follows=(operator_of,) if operator_of else tuple(follows),
            floor=floor,
            identity=identity_of(identity, label) if identity and label else identity,
        )
        self.found.add(self.name, series)

    def name_of(self, label: str) -> str:
        return f"{self.name} {tidy(label)}".strip()

    def add_rounded(self, text: str, unit: str, remedy: str) -> None:
        """Add the headline figure as the tool printed it. One that is rounded to zero fails."""
        value, step = number(text), last_place(text)
        if value == 0:
            self.fail(f"it is given as {text}, and the tool rounds to {step:g} {unit}: {remedy}")
        else:
            self.add("", unit, [value], headline=True)
            self.note_rounding(value, step, unit, remedy)

    def note_rounding(self, value: float, step: float, unit: str, remedy: str) -> None:
        """Say so if rounding to `step` can move a value by more than 1%."""
        if value < 100 * step:
            self.found.note(
                f"The tool rounds to {step:g} {unit}, and so gives {self.name} to under three "
                f"digits: {remedy}."
            )

    def select_by(self, selector: str | None) -> None:
        """Say what a filter calls this entry, if not by its name; None if no filter can."""
        self.found.selectors[self.name] = selector

    def iterated(self, count: float, repetitions: int = 1) -> None:
        """Count executions whose number the tool chose by the clock, made in so many loops."""
        if 0 < count < 2**63:
            self.found.iterations[self.name] += int(count)
            self.found.repetitions[self.name] += repetitions

    def ran_for_a_time(self) -> None:
        """Say that the tool chose the number of executions by the clock, and did not print it."""
        self.found.iterations[self.name] += 0

    def fail(self, message: str) -> None:
        self.found.fail(self.name, message)

    def skip(self, reason: str) -> None:
        self.found.note(f"{self.name} was skipped: {reason.rstrip('.') or 'no reason given'}.")


def conversion(series: Series, unit: str) -> float:
    """Return the factor from the unit of `series` to `unit`, which the metric had before."""
    scale = factor(series.unit, unit)
    if scale is None:
        raise UnusableOutputError(
            f"{series.name!r} is reported both in {unit!r} and in {series.unit!r}, which do not "
            "convert. Give each its own name."
        )
    return scale
