import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from tests.rig import needs
from tests.rig.act.machine import UV, offline, path_with
from tests.rig.tls import private_authority

DAY = 24 * 3600
INSTALLING = "Installing devbench's packages"


class Runner:
    """A machine with Python and uv, and an action whose lock is cut down to one small package."""

    def __init__(self, root):
        self.root = root
        self.action = root / "the action"
        self.workspace = root / "workspace"
        self.cache = root / "tool cache"
        self.workspace.mkdir()
        shutil.copytree(needs.ROOT / "scripts", self.action / "scripts")
        shutil.copytree(needs.ROOT / "src/devbench/github", self.action / "src/devbench/github")
        (self.action / "requirements").mkdir()
        self.lock("build.txt", "mdurl")
        self.lock("runtime.txt", "idna")
        self.wheels = needs.rig("wheelhouse") / "wheels"
        self.bin = root / "bin"
        path = path_with(self.bin, "bash", "dirname", "env", python3=sys.executable, uv=UV)
        self.env = {"PATH": path, "HOME": str(root), "RUNNER_TOOL_CACHE": str(self.cache)}
        self.env |= offline(self.wheels)

    def lock(self, name, package):
        whole = (needs.ROOT / "requirements/runtime.txt").read_text()
        entry = re.search(rf"^{package}==.*\n( .*\n)+", whole, re.MULTILINE)[0]
        (self.action / "requirements" / name).write_text(entry)

    def start(self, output="output", **env):
        (self.root / output).write_text("")
        return subprocess.Popen(
            ["bash", self.action / "scripts/bootstrap"],
            cwd=self.workspace,
            env=self.env | {"GITHUB_OUTPUT": str(self.root / output)} | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def bootstrap(self, **env):
        """Runs the step, which must pass, and returns its `python` output."""
        step = self.start(**env)
        self.log = step.communicate()[0]
        assert step.returncode == 0, self.log
        return Path((self.root / "output").read_text().removeprefix("python=").removesuffix("\n"))

    def error(self, **env):
        """Runs the step, which must fail, and returns its annotation."""
        step = self.start(**env)
        self.log = step.communicate()[0]
        assert step.returncode == 2, self.log
        assert (self.root / "output").read_text() == ""
        assert "Traceback" not in self.log
        assert self.log.splitlines()[-1].startswith("::error title=devbench::")
        return self.log.splitlines()[-1]

    def replace(self, program, script):
        (self.bin / program).unlink(missing_ok=True)
        (self.bin / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / program).chmod(0o755)


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


def imports(python, modules):
    return subprocess.run([python, "-I", "-c", f"import {modules}"]).returncode == 0


def test_the_environment_is_private_and_holds_only_the_lock(runner):
    python = runner.bootstrap()
    assert python.is_relative_to(runner.cache)
    assert imports(python, "idna")
    assert not imports(python, "pytest")
    assert list(runner.workspace.iterdir()) == []


def test_a_warm_runner_starts_no_installer(runner):
    cold = runner.bootstrap()
    runner.replace("uv", "exit 1")
    assert runner.bootstrap() == cold
    assert runner.log == ""


def test_a_newer_python_that_lacks_venv_is_passed_over(runner):
    (runner.bin / "uv").unlink()
    runner.replace("python3.13", 'case "$*" in *version_info*) ;; *) exit 1 ;; esac')
    runner.replace("python3", 'echo "ran $*"')
    assert re.search("ran .*bootstrap.py", runner.start().communicate()[0])


def test_a_new_lock_gets_a_new_environment_and_spares_the_one_in_use(runner):
    old = runner.bootstrap()
    runner.lock("runtime.txt", "certifi")
    assert imports(runner.bootstrap(), "certifi")
    assert imports(old, "idna")


def test_an_environment_is_pruned_after_a_month_without_use(runner):
    def age(python):
        os.utime(python.parents[1] / "last-used", (0, time.time() - 31 * DAY))

    unused = runner.bootstrap()
    runner.lock("runtime.txt", "certifi")
    used = runner.bootstrap()
    age(unused)
    age(used)
    assert runner.bootstrap() == used
    assert used.exists()
    assert not unused.parents[1].exists()


def test_jobs_that_start_together_install_once(runner):
    steps = [runner.start(output=f"output-{job}") for job in range(4)]
    logs = [step.communicate()[0] for step in steps]
    assert [step.returncode for step in steps] == [0] * 4
    assert sum(INSTALLING in log for log in logs) == 1
    assert len({(runner.root / f"output-{job}").read_text() for job in range(4)}) == 1


def test_an_install_that_was_killed_is_not_taken_for_whole(runner):
    runner.replace("uv", "kill -KILL 0")
    step = runner.start()
    step.communicate()
    assert step.returncode == -signal.SIGKILL
    runner.replace("uv", f'exec "{UV}" "$@"')
    assert imports(runner.bootstrap(), "idna")


@pytest.mark.parametrize("installer", ["uv", pytest.param("pip", marks=pytest.mark.thorough)])
def test_the_jobs_own_python_settings_do_not_matter(runner, installer):
    if installer == "pip":
        (runner.bin / "uv").unlink()
    (runner.workspace / "uv.toml").write_text('required-version = "==0.0.1"\n')
    (runner.workspace / ".python-version").write_text("2.7\n")
    (runner.workspace / "constraints.txt").write_text("idna==1.0\n")
    for module in ("venv", "pip", "sitecustomize", "hashlib"):
        (runner.workspace / f"{module}.py").write_text("raise SystemExit(9)\n")
    python = runner.bootstrap(
        PYTHONHOME="/nowhere",
        PYTHONPATH=str(runner.workspace),
        VIRTUAL_ENV=sys.prefix,
        PIP_USER="1",
        PIP_TARGET=str(runner.root / "elsewhere"),
        PIP_CONSTRAINT=str(runner.workspace / "constraints.txt"),
        UV_CONSTRAINT=str(runner.workspace / "constraints.txt"),
        UV_PYTHON="2.7",
        UV_SYSTEM_PYTHON="1",
        UV_NO_BINARY="1",
    )
    assert f"with {installer}" in runner.log
    assert imports(python, "idna")


def test_the_environment_outlives_the_jobs_own_virtual_environment(runner):
    own = runner.workspace / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "--copies", own], check=True)
    (runner.bin / "python3").unlink()
    python = runner.bootstrap(DEVBENCH_PYTHON=".venv/bin/python")
    shutil.rmtree(own)
    assert imports(python, "idna")


def test_a_python_that_does_not_start_is_passed_over(runner):
    runner.replace("python3.14", "echo 'pyenv: python3.14: command not found' >&2; exit 127")
    assert imports(runner.bootstrap(), "idna")
    assert "pyenv" not in runner.log


def test_uv_supplies_a_python_where_path_has_none(runner):
    (runner.bin / "python3").unlink()
    listing = [UV, "python", "list", "--offline", "--only-installed", sys.executable]
    name = subprocess.check_output(listing, text=True).split()[0]
    (runner.root / "pythons" / name).mkdir(parents=True)
    (runner.root / "pythons" / name / "bin").symlink_to(Path(sys.base_prefix, "bin"))
    python = runner.bootstrap(UV_PYTHON_INSTALL_DIR=str(runner.root / "pythons"))
    assert imports(python, "idna")


def test_no_python_at_all_names_the_fix(runner):
    (runner.bin / "python3").unlink()
    (runner.bin / "uv").unlink()
    assert "no Python 3.11 or later" in runner.error()


def test_a_wrong_python_input_is_an_error_and_stays_text(runner):
    error = runner.error(DEVBENCH_PYTHON="python9%0A\n::warning::x")
    assert "'python9%250A ::warning::x', does not run as Python 3.11" in error


def test_a_package_with_another_hash_is_refused(runner):
    lock = runner.action / "requirements/runtime.txt"
    lock.write_text(re.sub("[0-9a-f]{64}", "0" * 64, lock.read_text()))
    assert f"Python {platform.python_version()}" in runner.error()
    assert "hash mismatch" in runner.log.lower()


def test_packages_out_of_reach_name_the_mirror_setting(runner):
    assert "UV_DEFAULT_INDEX" in runner.error(UV_FIND_LINKS=str(runner.workspace))
    assert imports(runner.bootstrap(), "idna")


def test_a_tool_cache_that_cannot_be_written_is_named(runner):
    runner.cache.write_text("a file")
    assert "RUNNER_TOOL_CACHE" in runner.error()


@pytest.mark.parametrize("installer", ["uv", pytest.param("pip", marks=pytest.mark.thorough)])
def test_the_real_lock_installs_where_adbutils_has_no_wheel(runner, installer):
    """As on Apple silicon and Linux on Arm."""
    if installer == "pip":
        (runner.bin / "uv").unlink()
    shutil.copytree(needs.ROOT / "requirements", runner.action / "requirements", dirs_exist_ok=True)
    for_arm = runner.root / "wheels"
    for_arm.mkdir()
    for package in runner.wheels.parent.glob("*/*"):
        if not package.match("adbutils-*.whl"):
            (for_arm / package.name).symlink_to(package)
    python = runner.bootstrap(**offline(for_arm))
    assert imports(python, "adbutils")

    launch = [python, "-I", needs.ROOT / "scripts/launch.py", "--help"]
    assert "Usage: devbench" in subprocess.check_output(launch, cwd=runner.workspace, text=True)


@pytest.mark.parametrize(
    ("installer", "variable"),
    [
        ("uv", "NODE_EXTRA_CA_CERTS"),
        pytest.param("pip", "SSL_CERT_FILE", marks=pytest.mark.thorough),
    ],
)
def test_one_variable_names_a_private_authority(runner, installer, variable):
    certificate, tls = private_authority(runner.root)
    handler = partial(SimpleHTTPRequestHandler, directory=runner.wheels)
    if installer == "pip":
        (runner.bin / "uv").unlink()
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://127.0.0.1:{server.server_port}/"
        (runner.root / "uv.toml").write_text("no-index = true")
        del runner.env["UV_OFFLINE"]
        runner.env |= {"UV_FIND_LINKS": url, "UV_CONFIG_FILE": str(runner.root / "uv.toml")}
        runner.env |= {"PIP_FIND_LINKS": url, "PIP_RETRIES": "0", "UV_HTTP_RETRIES": "0"}
        assert "NODE_EXTRA_CA_CERTS" in runner.error()
        assert imports(runner.bootstrap(**{variable: str(certificate)}), "idna")
        server.shutdown()
