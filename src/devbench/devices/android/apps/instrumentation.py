"""Running an APK's tests. The readers name those that fail, from what `am instrument` prints."""

import re
from collections.abc import Sequence
from dataclasses import replace

from devbench.devices.android.adb import Adb
from devbench.devices.android.apps import am
from devbench.devices.android.apps.manifest import Tests
from devbench.devices.protocol import Command, Exit
from devbench.errors import DevbenchError

_ENDED = re.compile(rb"^INSTRUMENTATION_CODE: ", re.MULTILINE)
_NO_TESTS = re.compile(rb"^OK \(0 tests\)", re.MULTILINE)


class Instrumentation:
    def __init__(self, adb: Adb, package: str, tests: Tests, command: Command) -> None:
        _check(command.args)
        self.package = tests.target
        self._adb, self._command = adb, command
        self._args = ["instrument", "-w", "-r", *command.args, f"{package}/{tests.runner}"]

    def measure(self) -> Exit:
        """There is no rehearsal: androidx warms up, and sets the app's compilation, by itself."""
        launch = am.run(self._adb, self._args, self._command, self._command.timeout)
        if launch.failure:
            return launch
        if not _ENDED.search(launch.stdout):
            reason = am.complaint(self._adb, launch) or "`am instrument` ended before they did"
            return replace(launch, failure=f"could not run its tests: {reason}")
        if _NO_TESTS.search(launch.stdout):
            return replace(launch, failure="ran no test (check the filters in `args`)")
        if self._command.files or self._command.logcat:
            # `results` may have left stdout out, and a test that fails must still be named.
            return replace(launch, files={"am instrument": launch.stdout})
        return launch


def _check(args: Sequence[str]) -> None:
    rest = list(args)
    while rest:
        option = rest.pop(0)
        if option == "-e" and len(rest) >= 2:
            if rest[0] == "additionalTestOutputDir":
                raise DevbenchError(
                    "additionalTestOutputDir would put the results where devbench does not look. "
                    "Remove it from `args`."
                )
            del rest[:2]
        elif not option.startswith("--no-"):
            raise DevbenchError(
                f"Tests cannot take {option!r} there in `args`. Write each argument as "
                "`-e NAME VALUE`, such as `-e class com.example.StartupBenchmark`."
            )
