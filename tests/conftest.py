import gc
import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from devbench.system import masking
from tests.rig.needs import NO_SHARED, SHARED
from tests.user import Project

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def no_perf(tmp_path_factory):
    """A folder with a `perf` that cannot record. The tests of profiles put the rig's before it."""
    folder = tmp_path_factory.mktemp("no-perf")
    (folder / "perf").write_text("#!/bin/sh\necho 'perf is not installed' >&2\nexit 1\n")
    (folder / "perf").chmod(0o755)
    return folder


@pytest.fixture(scope="session", autouse=True)
def _signals_reach_children():
    """`nohup` and `&` have signals ignored. Children inherit that, but not a handler."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(autouse=True)
def _own_machine(monkeypatch, tmp_path_factory, no_perf):
    """No test sees the developer's cache, profiler, phones or workflow run."""
    monkeypatch.setenv("PATH", f"{no_perf}{os.pathsep}{os.environ['PATH']}")
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "RUNNER_", "ANDROID_", "ADB_", "IDB_", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr("devbench.devices.host.surroundings._MOST_ENTRIES", 10)
    masking.forget()
    # The command line all but stops the collector, so earlier tests' connections would pile up.
    gc.collect(1)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, unless it is for outside samples that a clone never has."""
    report = yield
    if report.skipped and os.environ.get("DEVBENCH_NO_SKIPS"):
        excused = NO_SHARED in str(report.longrepr) and not SHARED.exists()
        if not excused:
            report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def project(tmp_path, monkeypatch, capsys):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    return Project(tmp_path / "project", capsys)
