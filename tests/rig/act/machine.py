"""What a runner has before a job starts: a copy of the action, a few programs, and no network."""

import compileall
import shutil
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

from tests.rig import needs

UV = Path(sys.executable).with_name("uv")


def copy_action(folder):
    """What GitHub would download, without this checkout's environment and rig."""
    for name in ("requirements", "scripts", "src", "templates"):
        shutil.copytree(needs.ROOT / name, folder / name)
    shutil.copy(needs.ROOT / "action.yml", folder)
    # act's copy for each job has new file times, which would have every job compile it again.
    by_hash = PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder / "src", quiet=1, force=True, invalidation_mode=by_hash)
    return folder


def path_with(folder, *names, **programs):
    """A folder for PATH that holds the machine's `names`, the given `programs`, and no more."""
    folder.mkdir(parents=True)
    for name, program in ({name: shutil.which(name) for name in names} | programs).items():
        (folder / name).symlink_to(program)
    return str(folder)


def offline(wheels):
    """Settings under which pip and uv install from the folder `wheels` alone."""
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(wheels),
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": str(wheels),
    }
