"""Leaving a phone as it was found: no process left running, and every setting put back.

How to undo a change is written on the phone before the change is made. So whichever run comes
next, from whichever machine, can clean up after one that was killed.
"""

from collections.abc import Collection

from pydantic import TypeAdapter, ValidationError

from devbench.devices.android import deadlines, hardware
from devbench.devices.android.adb import HOME, Adb, ScriptResult
from devbench.devices.android.shell import abridged, definition, invocation, words
from devbench.devices.protocol import DeviceError, Preparation

TAG = "DEVBENCH_LAUNCH=1"
"""In the environment of all that a launch starts. Under the lease, any process with it is ours."""
EXPENDABLE = "echo 1000 > /proc/self/oom_score_adj"
"""Makes a shell and all that it starts the first that the kernel kills when memory runs out.

adbd's children are otherwise among the last. Android's own killer, lmkd, acts sooner and takes only
apps. It also marks them, which clearing the environment does not undo: no other process of the
shell's has it.
"""

APP_RECORDS = f"{HOME}/apps"
"""A file for each package, with the hash of each build of it that devbench installed."""

_JOURNAL = f"{HOME}/undo.json"
_COMMANDS = TypeAdapter(list[str])
_FIXED_PERFORMANCE = "cmd power set-fixed-performance-mode-enabled"


def residents(adb: Adb) -> list[int]:
    """List the shell user's processes."""
    return [int(pid) for pid in adb.output(invocation("list_residents")).split()]


def kill_script(adb: Adb, groups: Collection[int] = (), cleared: Collection[int] = ()) -> str:
    """Return a script that kills these process groups, those hung up on, and all that is tagged."""
    lists = [" ".join(map(str, ids)) for ids in ({*groups, *adb.abandoned}, [*groups, *cleared])]
    adb.abandoned.clear()
    return f"{invocation('kill_leftovers', TAG, *lists)} 2> /dev/null\n"


def kill_leftovers(adb: Adb) -> None:
    adb.output(kill_script(adb))


def recorded_apps(adb: Adb) -> set[str]:
    return set(adb.output(f"ls {APP_RECORDS}").split())


def remove_apps(adb: Adb, packages: Collection[str]) -> None:
    """Uninstall those of them that are builds that devbench installed.

    This is not left to the journal: by the next run, the user may have installed that very build.
    """
    if packages:
        records = (f"{APP_RECORDS}/{package}" for package in sorted(packages))
        script = definition("installed_hash") + invocation("remove_our_apps", *records)
        adb.checked_output("uninstall an app", script, deadlines.FILES)


class Changes:
    """The settings that a run changes on a phone, and the journal of how to undo them."""

    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._undo: list[str] = []

    def apply(self, preparation: Preparation) -> list[str]:
        """Prepare the phone as the config asks, and return notes for the report."""
        notes = []
        self.will_undo(*preparation.teardown)
        took_it = preparation.fixed_performance and self.fix_performance()
        for command in preparation.setup:
            if failure := self._run(command):
                raise DeviceError(
                    f"On {self._adb.name}, the setup command {failure}.",
                    "Try it in `adb shell`, and correct `setup` in the config.",
                )
        if preparation.fixed_performance and not took_it:
            notes.append("It has no fixed-performance mode, which takes Android 11.")
        if took_it or preparation.setup:
            done = "accepted fixed-performance mode" if took_it else "ran `setup`"
            clocks = hardware.describe_clocks(hardware.read_cores(self._adb))
            notes.append(f"It {done}; {clocks}.")
        return notes

    def will_undo(self, *commands: str) -> None:
        """Record how to undo a change, before making it. Later changes are undone first."""
        if commands:
            self._undo[:0] = commands
            self._write(self._undo)

    def will_undo_once(self, command: str) -> None:
        if command not in self._undo:
            self.will_undo(command)

    def undo(self) -> list[str]:
        """Undo what this run, or one that was killed, has changed. Return notes on what failed."""
        written = self._adb.output(f"[ -f {_JOURNAL} ] && cat {_JOURNAL}")
        try:
            commands = _COMMANDS.validate_json(written)
        except ValidationError:
            commands = self._undo
        failures = [failure for command in commands if (failure := self._run(command))]
        if written:
            self._adb.checked_output("delete a file", f"rm -f {_JOURNAL}")
        self._undo = []
        return [f"The teardown command {failure}." for failure in failures]

    def fix_performance(self) -> bool:
        """Turn fixed-performance mode on, and tell whether the phone took that."""
        self.will_undo(f"{_FIXED_PERFORMANCE} false || true")
        answer = self._adb.run_in_new_shell(f"{_FIXED_PERFORMANCE} true", deadlines.COMMAND)
        # Before Android 11, some releases complain and still exit with 0.
        return answer.status == 0 and not answer.said

    def _write(self, commands: list[str]) -> None:
        text = words(_COMMANDS.dump_json(commands).decode())
        self._adb.checked_output(
            "note what to restore",
            f"mkdir -p {HOME} && print -r -- {text} | cat > {_JOURNAL}.new && "
            f"mv -f {_JOURNAL}.new {_JOURNAL} || ! rm -f {_JOURNAL}.new",
            label=f"write {_JOURNAL}",
        )

    def _run(self, command: str) -> str | None:
        """Run a setup or teardown command, and return how it failed, if it did."""
        finished = self._adb.run_in_new_shell(
            f"cd /data/local/tmp; sh -c {words(command)}", deadlines.USER_COMMAND, label=command
        )
        if finished.status is None:
            kill_leftovers(self._adb)
        return None if finished.status == 0 else f"`{abridged(command)}` {_ending(finished)}"


def _ending(finished: ScriptResult) -> str:
    if finished.status is None:
        return f"was still running after {deadlines.USER_COMMAND:g} s"
    said = " ".join(finished.said[-300:].split())
    return f"exited with status {finished.status}" + (f" ({said})" if said else "")
