"""Why a program could not be started. The shell's own errors mislead: a binary whose loader is
missing "does not exist".
"""

from collections.abc import Callable, Sequence
from pathlib import Path

from devbench.devices.executable import examine

_REBUILD = "build it with the Android NDK"


def why_not_started(
    program: Path, abis: Sequence[str], exists: Callable[[str], bool]
) -> str | None:
    """A phrase that follows "it"; None if nothing is seen to be wrong with the file."""
    try:
        file = examine(program)
    except OSError:
        return None
    if file.damage:
        return file.damage
    if file.system:
        return f"is built for {file.system} ({_REBUILD})"
    if file.shebang and not exists(interpreter := file.shebang.split()[0]):
        return f"needs the interpreter {interpreter}, which the phone lacks (use #!/system/bin/sh)"
    if file.abi and abis and file.abi not in abis:
        return f"is built for the wrong ABI: {file.abi}, where the phone runs {', '.join(abis)}"
    if file.loader and not exists(file.loader):
        return f"needs the loader {file.loader}, which the phone lacks ({_REBUILD})"
    return None
