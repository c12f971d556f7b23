"""What a run changes on a phone, and putting it back.

How to undo a change is written on the phone before the change is made. So whichever run comes
next, from whichever machine, can clean up after one that was killed.
"""

from pydantic import TypeAdapter, ValidationError

from devbench.devices.android import cpus, deadlines
from devbench.devices.android.adb import HOME, Adb, Finished
from devbench.devices.android.processes import kill_leftovers
from devbench.devices.android.shell import words
from devbench.devices.protocol import DeviceError, Preparation

_JOURNAL = f"{HOME}/undo.json"
_COMMANDS = TypeAdapter(list[str])
_FIXED_PERFORMANCE = "cmd power set-fixed-performance-mode-enabled"


class Changes:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._undo: list[str] = []

    def apply(self, preparation: Preparation) -> list[str]:
        """Return notes for the report."""
        notes = []
        self.will_undo(*preparation.teardown)
        took_it = preparation.fixed_performance and self._fix_performance()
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
            clocks = cpus.describe_clocks(cpus.read_cores(self._adb))
            notes.append(f"It {done}; {clocks}.")
        return notes

    def will_undo(self, *commands: str) -> None:
        """Call it before a change. These commands run before those that were given earlier."""
        if commands:
            self._undo[:0] = commands
            self._write(self._undo)

    def undo(self) -> list[str]:
        """Undo what this run, or one that was killed, has changed. Return notes on what failed."""
        written = self._adb.ask(f"[ -f {_JOURNAL} ] && cat {_JOURNAL}")
        try:
            commands = _COMMANDS.validate_json(written)
        except ValidationError:
            commands = self._undo
        failures = [failure for command in commands if (failure := self._run(command))]
        if written:
            self._adb.do("delete a file", f"rm -f {_JOURNAL}")
        self._undo = []
        return [f"The teardown command {failure}." for failure in failures]

    def _fix_performance(self) -> bool:
        self.will_undo(f"{_FIXED_PERFORMANCE} false || true")
        answer = self._adb.run(f"{_FIXED_PERFORMANCE} true", deadlines.COMMAND)
        # Before Android 11, some releases complain and still exit with 0.
        return answer.status == 0 and not answer.said

    def _write(self, commands: list[str]) -> None:
        text = words(_COMMANDS.dump_json(commands).decode())
        self._adb.do(
            "note what to restore",
            f"mkdir -p {HOME} && print -r -- {text} | cat > {_JOURNAL}.new && "
            f"mv -f {_JOURNAL}.new {_JOURNAL}",
        )

    def _run(self, command: str) -> str | None:
        """How the command failed, if it did."""
        finished = self._adb.run(
            f"cd /data/local/tmp; sh -c {words(command)}", deadlines.USER_COMMAND
        )
        if finished.status is None:
            kill_leftovers(self._adb)
        return None if finished.status == 0 else f"`{command}` {_ending(finished)}"


def _ending(finished: Finished) -> str:
    if finished.status is None:
        return f"was still running after {deadlines.USER_COMMAND:g} s"
    said = " ".join(finished.said[-300:].split())
    return f"exited with status {finished.status}" + (f" ({said})" if said else "")
