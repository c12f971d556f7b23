"""Putting a case's payloads on its device, and launching one side at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from devbench.devices.protocol import AppOptions, Command, Device, Exit, Staged, TakesTurns
from devbench.devices.turns import TurnsRefusedError
from devbench.measure.case import Case, Observer, Settings
from devbench.measure.matching import KnownNames, Matching
from devbench.measure.outcome import CaseLog, Outcome, Reader
from devbench.payloads.guarding import Guard
from devbench.profiles.symbols import Symbols
from devbench.readers import narrowed
from devbench.results.model import Side
from devbench.results.reasons import Code, Reason
from devbench.system.errors import DevbenchError

_STREAMS = ("stdout", "stderr", "logcat")
_NO_COUNT = (
    "`counters` asks for {}, and the device gave no count of it. `devbench doctor` says why. "
    "To pass without it, take it out of `counters`."
)


class Launcher:
    """Both sides get head's arguments and environment, so that editing them hides nothing."""

    def __init__(self, case: Case, log: CaseLog, echo: Observer | None, matching: Matching) -> None:
        self._matching = matching
        self._case = case
        self._log = log
        self._echo = echo
        self._staged: dict[Side, Staged] = {}
        self._guard: Guard | None = None
        self._cores: str | None = None
        self._reasons: dict[Reason, None] = {}
        self._asked: set[tuple[Side, str]] = set()
        self._counted: set[tuple[Side, str]] = set()
        self._uncounted: dict[tuple[Side, str], str] = {}
        self.entries: Sequence[str] = ()
        """If there are any, even a whole launch is of these alone."""
        self.symbols: dict[Side, Symbols] = {"head": Symbols(case.head)}
        if case.base:
            self.symbols["base"] = Symbols(case.base.local)
        self._reader = Reader(case.variant, self.symbols, log.name, matching)
        patterns = [case.variant.fill(f) for f in case.variant.benchmark.results]
        self.files = (*(f for f in patterns if f not in _STREAMS), *self._reader.output_files)
        """Patterns of those that a launch writes to be read."""

    @property
    def is_staged(self) -> bool:
        return "head" in self._staged

    @property
    def reasons(self) -> list[Reason]:
        """What the report should say of how it was staged and launched."""
        never = {one: _NO_COUNT.format(one[1]) for one in sorted(self._asked - self._counted)}
        uncounted = (
            Code.LAUNCH_NOTE(text=text) if which in self._counted else Code.NEVER_COUNTED(text=text)
            for which, text in (never | self._uncounted).items()
        )
        return [*self._reasons, *uncounted, *(self._guard.reasons if self._guard else ())]

    def has(self, side: Side) -> bool:
        return side in self._staged

    def stage(self, device: Device, *, paired: bool) -> Outcome | None:
        """Return head's failure, if it cannot be staged. A base that cannot be is left out."""
        case, head = self._case, self._case.head
        if case.names_cores:
            self._cores = str(device.count_cores(case.variant.benchmark.cpus))
        base = case.base.local if paired and case.base else None
        if base and case.base:
            try:
                self._staged["base"] = device.stage(base)
            except DevbenchError as error:
                base = None
                self._note(Code.BASE_LOST(text=f"Base could not be staged. {error}"))
            else:
                # If base is a copy, head is one too: where a program lies can change its speed.
                head = head if base.originals is not None else replace(head, originals=None)
                self._note(*case.base.reasons)
                if case.sees_workspace:
                    equal = [Code.EQUAL_BUILDS()] * case.has_equal_builds
                    self._note(*(case.base.blind_spots or equal))
        written = (*self.files, *map(case.variant.fill, case.variant.benchmark.keep))
        self._guard = Guard(head, base, case.sees_workspace, written, self._log.folder)
        try:
            staged = device.stage(head)
        except DevbenchError as error:
            return Outcome.unstaged(error)
        finally:
            self._guard.check()
        self._staged["head"] = staged
        return None

    def can_narrow_to(self, entries: Sequence[str]) -> bool:
        return self._narrowed((), entries) is not None

    def launch(
        self, side: Side, entries: Sequence[str] = (), *, own: bool = False, **changes: Any
    ) -> list[Exit]:
        """Launch only `entries`, if any. With `own`, base has the args and env that it had.

        `changes` replace fields of the `Command`.
        """
        assert self._guard is not None
        staged = self._staged[side]
        command = replace(self._command(side, staged, entries or self.entries, own=own), **changes)
        with self._guard.launching(side):
            exits = staged.launch(command)
        self._take_notes(side, command, exits)
        return exits

    def launch_in_turns(self, sides: Sequence[Side], entries: Sequence[str]) -> list[Exit]:
        """Launch both sides at once. `TurnsRefusedError` is raised where that cannot be done."""
        assert self._guard is not None
        first, second = (self._staged[side] for side in sides)
        if not (isinstance(first, TakesTurns) and isinstance(second, TakesTurns)):
            raise TurnsRefusedError("this device cannot stop it")
        own = (self._command(side, self._staged[side], entries, own=False) for side in sides)
        one, other = (replace(command, timeout=2 * command.timeout) for command in own)
        with self._guard.launching(sides[0]), self._guard.launching(sides[1]):
            exits = first.launch_in_turns(one, second, other)
        for side, process in zip(sides, exits, strict=True):
            self._take_notes(side, one, [process])
        return exits

    def _take_notes(self, side: Side, command: Command, exits: Sequence[Exit]) -> None:
        for process in exits:
            self._note(*(Code.LAUNCH_NOTE(text=text) for text in process.notes))
            self._counted.update((side, counter) for counter in process.counters)
            self._uncounted |= {(side, counter): why for counter, why in process.uncounted.items()}
            self._asked.update((side, one) for one in command.counters if not process.failure)
            if self.has("base"):
                self._note(*(Code.FILE_LEFT_ON_PHONE(path=p) for p in process.inherited[:1]))

    def read(self, launched: Mapping[Side, list[Exit]], *, paired: bool) -> dict[Side, Outcome]:
        """Base is read first, whichever ran first: the reader that knows its output binds head."""
        outcomes = {}
        for side in sorted(launched):
            outcomes[side] = self._reader.read(launched[side], side)
            if (side == "base" or not paired) and not self._case.compares_settings:
                self._matching.readers |= outcomes[side].readers
        is_pair = sum(not one.failure for one in outcomes.values()) == 2
        if self._case.compares_settings and is_pair and not self._matching.has_met:
            self._meet(outcomes["base"], outcomes["head"])
            return self.read(launched, paired=paired)
        return {side: outcomes[side] for side in launched}

    def _meet(self, base: Outcome, head: Outcome) -> None:
        """Two settings may be two runtimes, so a reader binds them only if it knew both."""
        self._matching.meet(
            *([one for it in side.readings.values() for one in it.series] for side in (base, head))
        )
        if reason := self._matching.nothing_in_common:
            self._note(reason)
        elif base.readers == head.readers:
            self._matching.readers |= base.readers

    def _command(self, side: Side, staged: Staged, entries: Sequence[str], *, own: bool) -> Command:
        variant, base = self._case.variant, self._case.base
        benchmark = variant.benchmark
        invocation = (base.variant if base and side == "base" else None) or variant
        source = (base.own if base and own else None) or invocation
        args = source.args(staged.resources, staged.folder, self._cores)
        return Command(
            args=(self._narrowed(args, entries) if entries else None) or args,
            env=source.env(staged.resources, staged.folder, self._cores),
            timeout=benchmark.timeout,
            ranks=benchmark.ranks,
            cpus=benchmark.cpus,
            counters=benchmark.counters,
            files=self.files,
            logcat="logcat" in benchmark.results,
            app=AppOptions(
                activity=benchmark.activity,
                compile=benchmark.compile,
                may_uninstall=benchmark.may_uninstall,
                done_file=benchmark.done_file,
                log_file=benchmark.log_file,
            ),
            echo=self._echo.echo if self._echo else None,
        )

    def _narrowed(self, args: Sequence[str], entries: Sequence[str]) -> tuple[str, ...] | None:
        """The args that launch only these entries: by the config's filter, or else the tool's."""
        variant = self._case.variant
        if variant.benchmark.filter:
            listable = not any("," in entry for entry in entries)
            return (*args, *variant.filter_args(",".join(entries))) if listable else None
        readers = set(self._matching.readers.values())
        if variant.benchmark.filter is False or len(readers) != 1:
            return None
        names = {name: name for name in variant.benchmark.resources}
        return narrowed(readers.pop(), args or variant.args(names), entries)

    def _note(self, *reasons: Reason) -> None:
        self._reasons |= dict.fromkeys(reasons)


def matching_of(case: Case, settings: Settings) -> Matching:
    """An earlier attempt's reader binds this one. With no base to launch, its stored one does."""
    readers = {
        result.rank if case.variant.benchmark.ranks else None: result.reader
        for result in case.earlier or (() if case.base else case.stored)
        if result.reader and case.defines(result)
    }
    sides = (side for one in (*case.stored, *case.earlier) for side in (one, one.base) if side)
    return Matching(
        readers, KnownNames(one for side in sides for one in side.metrics), settings.same
    )
