"""Builds or reuses the action's private environment, and writes the step output `python`.

Runs before anything is installed, so it uses only the standard library.
"""

import fcntl
import hashlib
import os
import platform
import re
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

REQUIREMENTS = Path(__file__).resolve().parents[1] / "requirements"
CERTIFICATES = REQUIREMENTS.parent / "src/devbench/github/certificates.py"
LOCKS = (REQUIREMENTS / "build.txt", REQUIREMENTS / "runtime.txt")

# adbutils is pure Python but has no wheel for Arm. There it is built, by the tools in build.txt.
MAY_BE_BUILT = {"adbutils"}

# The interpreter behind any virtual environment, which the job may delete.
BASE_PYTHON = Path(sys._base_executable).resolve()

# Written last, so it marks a whole environment; touched on each use.
MARKER = "last-used"
KEEP_UNUSED_SECONDS = 30 * 24 * 3600

# Of the job's installer settings, only those that say how to reach packages are kept: a lab may
# need its mirror, and the hashes make any source safe.
INSTALLER_SETTING = re.compile(r"PYTHON|PIP_|UV_|PBR_|SETUPTOOLS_")
SOURCE_SETTING = re.compile(
    r"(PIP|UV)_.*(INDEX|FIND_LINKS|OFFLINE|PROXY|CERT|TLS|HOST|KEYRING|TIMEOUT|RETRIES|CONFIG)"
)


class BootstrapError(Exception):
    """Says what went wrong, and the fix."""


def main() -> None:
    cache = Path(runner_setting("RUNNER_TOOL_CACHE")).resolve() / "devbench" / "environments"
    output = Path(runner_setting("GITHUB_OUTPUT"))
    environment = cache / environment_name()
    cache.mkdir(parents=True, exist_ok=True)
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ((environment / MARKER).exists() and python_of(environment).exists()):
            build(environment, lock.fileno())
        (environment / MARKER).touch()
        prune(cache)
    with output.open("a") as outputs:
        print(f"python={python_of(environment)}", file=outputs)


def runner_setting(name: str) -> str:
    if not os.environ.get(name):
        raise BootstrapError(f"{name} is not set. Run this as a step of a GitHub Actions job.")
    return os.environ[name]


def python_of(environment: Path) -> Path:
    return environment / "bin" / "python"


def environment_name() -> str:
    digest = hashlib.sha256(os.fsencode(BASE_PYTHON))
    for lock in LOCKS:
        digest.update(lock.read_bytes())
    return f"{platform.python_version()}-{platform.machine()}-{digest.hexdigest()[:16]}"


def build(environment: Path, lock_descriptor: int) -> None:
    """Installs from nothing, whatever an interrupted job left behind."""
    uv = shutil.which("uv")
    print(f"Installing devbench's packages with {'uv' if uv else 'pip'}, once.", flush=True)
    shutil.rmtree(environment, ignore_errors=True)
    python = python_of(environment)
    create = [BASE_PYTHON, "-I", "-m", "venv", environment]
    if uv:
        create.append("--without-pip")
        install = [uv, "pip", "install", "--python", python, "--no-cache"]
    else:
        install = [python, "-I", "-m", "pip", "install", "--no-cache-dir", "--no-compile"]
        install += ["--no-user", "--no-input", "--disable-pip-version-check"]

    if not succeeds(create, lock_descriptor):
        raise BootstrapError(
            f"{BASE_PYTHON} could not make a virtual environment. Install uv, or Python's venv "
            f"module (on Debian and Ubuntu, the package python3.{sys.version_info.minor}-venv)."
        )
    os.environ.update(runpy.run_path(str(CERTIFICATES))["joint_trust"](environment / "trusted.pem"))
    for lock in LOCKS:
        if not succeeds([*install, "--quiet", *install_options(lock)], lock_descriptor):
            mirror = "UV_DEFAULT_INDEX" if uv else "PIP_INDEX_URL"
            raise BootstrapError(
                f"Could not install devbench's packages for Python {platform.python_version()} "
                f"on {platform.platform()}; the installer's message is above. If the runner cannot "
                f"reach the package index, set {mirror} to a mirror. If it does not trust the "
                "certificate, name its authority's PEM file in NODE_EXTRA_CA_CERTS. If a package "
                "has no wheel, name a Python from 3.11 to 3.14 in the python input."
            )


def install_options(lock: Path) -> list[str]:
    """Options that pip and uv share. Nothing is fetched that the lock does not hold a hash of."""
    options = ["--require-hashes", "--no-build-isolation", "--requirement", str(lock)]
    packages = set(re.findall(r"^([\w.-]+)==", lock.read_text(), re.MULTILINE))
    return options + [f"--only-binary={name}" for name in sorted(packages - MAY_BE_BUILT)]


def succeeds(command: list[str | Path], lock_descriptor: int) -> bool:
    settings = {
        name: value
        for name, value in os.environ.items()
        if SOURCE_SETTING.match(name) or not INSTALLER_SETTING.match(name)
    }
    # From /, no project's uv.toml or pyproject.toml is in sight. The installer holds the lock too,
    # since it may outlive a cancelled step.
    finished = subprocess.run(
        command, cwd="/", env=settings, stdin=subprocess.DEVNULL, pass_fds=[lock_descriptor]
    )
    return finished.returncode == 0


def prune(cache: Path) -> None:
    """Deletes half-built environments, and those unused for far longer than a job can last."""
    for environment in filter(Path.is_dir, cache.iterdir()):
        marker = environment / MARKER
        if not marker.exists() or time.time() - marker.stat().st_mtime > KEEP_UNUSED_SECONDS:
            marker.unlink(missing_ok=True)
            shutil.rmtree(environment, ignore_errors=True)


def fail(message: str) -> None:
    one_line = " ".join(message.replace("%", "%25").splitlines())
    print(f"::error title=devbench::{one_line}")
    sys.exit(2)


if __name__ == "__main__":
    try:
        main()
    except BootstrapError as error:
        fail(str(error))
    except OSError as error:
        fail(f"{error}. The runner's user needs write access and 400 MB in RUNNER_TOOL_CACHE.")
    except KeyboardInterrupt:
        sys.exit(130)
