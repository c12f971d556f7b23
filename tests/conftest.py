import os

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.fixture(autouse=True)
def _own_machine(monkeypatch, tmp_path_factory):
    """No test sees the developer's cache, phones or workflow run."""
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "RUNNER_", "ANDROID_", "ADB_", "IDB_", "FORCE_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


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
