"""One process of a launch: the script that starts and times it, and what that script prints."""

import re
from collections.abc import Callable, Mapping, Sequence

from devbench.devices.android.processes import TAG
from devbench.devices.android.shell import Divided, Mark, words
from devbench.devices.output import Output

_ENDING = re.compile(rb"(\d+) (\d+\.\d+) (\d+\.\d+)\n")
_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_SHELLS_OWN = re.compile(
    r"BASHPID|COLUMNS|EPOCHREALTIME|HISTSIZE|KSH\w+|LINENO|LINES|OPTIND|PGRP|PIPESTATUS|PPID"
    r"|RANDOM|SECONDS|TMOUT|USER_ID|_"
)


def starting(argv: Sequence[str], env: Mapping[str, str]) -> str:
    """The variables reach the program alone: the payload's libraries could break any other tool."""
    plain = [key for key in env if _PLAIN_NAME.fullmatch(key) and not _SHELLS_OWN.fullmatch(key)]
    exported = words(*(f"{key}={env[key]}" for key in plain))
    others = [f"{key}={value}" for key, value in env.items() if key not in plain]
    return f"export {exported}; exec {words(*(['env', *others] if others else []), *argv)}"


class Rank:
    """Both streams hold the program's output, a mark, and then what is meant for devbench."""

    def __init__(self, echo: Callable[[str], None] | None) -> None:
        self.stdout, self.stderr = Output(echo), Output(echo)
        self._mark = Mark()
        self._after_stdout, self._after_stderr = Output(), Output()
        self.on_stdout = Divided(self._mark.printed, self.stdout.add, self._after_stdout.add).add
        self.on_stderr = Divided(self._mark.printed, self.stderr.add, self._after_stderr.add).add

    def script(self, folder: str, start: str, pin: str, wrapper: str) -> str:
        mark = self._mark.escaped
        timed = (
            f"began=$EPOCHREALTIME; ({start}); status=$? ended=$EPOCHREALTIME\n"
            f"print -u2 {mark}$status $began $ended; print -n {mark}"
        )
        return "\n".join(
            [
                f"exec < /dev/null; cd {folder} || exit",
                pin,
                f"export {TAG}",
                f"{wrapper} sh -c {words(timed)}" if wrapper else timed,
            ]
        )

    @property
    def overflowed(self) -> bool:
        return self.stdout.overflowed or self.stderr.overflowed

    @property
    def status(self) -> int | None:
        """None unless the script saw the program end."""
        ending = self._ending()
        return int(ending[1]) if ending else None

    @property
    def seconds(self) -> float | None:
        ending = self._ending()
        # mksh has only 32 bits for this, and only a clock that can be set back.
        seconds = round(float(ending[3]) - float(ending[2]), 6) if ending else 0
        return seconds if seconds > 0 else None

    @property
    def report(self) -> str:
        """What the counting tools printed."""
        after = self._after_stdout.finish(), self._after_stderr.finish()
        return b"\n".join(after).decode(errors="replace")

    def _ending(self) -> re.Match[bytes] | None:
        return _ENDING.match(self._after_stderr.finish())
