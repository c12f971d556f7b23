"""Running `am`, Android's activity manager."""

import re
import time
from collections.abc import Sequence

from devbench.devices import endings, output
from devbench.devices.android.adb import Adb
from devbench.devices.android.processes import TAG
from devbench.devices.android.shell import words
from devbench.devices.protocol import Command, DeviceError, Exit
from devbench.errors import DevbenchError

_SYSTEM_DOWN = re.compile(
    r"^(?:cmd: (?:Can't find|Failure calling) service|INSTRUMENTATION_ABORTED: System has crashed"
    r"|android\.util\.AndroidException: Can't connect to activity manager)",
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"^(?:[a-z]+\.)+(\w+Exception): (.+)", re.MULTILINE)


def run(adb: Adb, args: Sequence[str], command: Command, seconds: float) -> Exit:
    """Its exit status says little of the app, and so is left out."""
    line = words("am", *args)
    if command.echo:
        command.echo(f"adb -s {words(adb.address)} shell {words(line)}")
    stdout, stderr = output.Output(command.echo), output.Output(command.echo)
    deadline = time.monotonic() + seconds
    failure = None
    # Tools that tests start, such as perfetto, are children of `am` and inherit its tag.
    with adb.shell(f"exec < /dev/null; {TAG} {line}", stdout.add, stderr.add) as shell:
        while shell.status is None and not failure:
            adb.receive([shell])
            if stdout.overflowed or stderr.overflowed:
                failure = output.TOO_MUCH_OUTPUT
            elif shell.status is None and time.monotonic() > deadline:
                failure = endings.timed_out(command.timeout)
    return Exit(None, failure, stdout=stdout.finish(), stderr=stderr.finish())


def complaint(adb: Adb, launch: Exit) -> str | None:
    """Why `am` gave up. Raises if that was the phone's fault, or the config's."""
    said = b"\n".join([launch.stderr, launch.stdout[-4096:]]).decode(errors="replace")
    if _SYSTEM_DOWN.search(said):
        raise DeviceError(
            f"Android's own services crashed on {adb.name}.", "Restart it.", transient=True
        )
    found = _EXCEPTION.search(said)
    if found and found[1] in ("IllegalArgumentException", "NumberFormatException"):
        raise DevbenchError(
            f"`am` does not take these `args`: {found[2][:200]}. For an app they are options of "
            "`am start` or `am instrument`, such as `-e NAME VALUE`."
        )
    return found[2][:400] if found else None
