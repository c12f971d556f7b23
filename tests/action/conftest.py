import re
from pathlib import Path

import pytest

from devbench.devices.host.launching import StagedOnHost
from devbench.devices.protocol import Exit
from tests.action.project import Project
from tests.rig.github import Repository, serve


@pytest.fixture
def github(tmp_path):
    with serve(Repository(tmp_path / "repository")) as github:
        yield github


@pytest.fixture
def project(github, tmp_path):
    return Project(github, tmp_path)


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The seconds that devbench would have waited between attempts."""
    waited = []
    monkeypatch.setattr("devbench.github.api.sleep", waited.append)
    return waited


@pytest.fixture
def for_real():
    """Start the benchmark's processes and draw the page, as most of these tests need not."""


@pytest.fixture(autouse=True)
def _quickly(request, monkeypatch):
    """Read what a script would print, which is a tenth of the cost of starting it."""

    def launch(staged, command):
        script = Path(staged.paths.program).read_text()
        if "exit 1" in script:
            return [Exit(exit_status=1, failure="exited with status 1")]
        return [Exit(exit_status=0, stdout=re.search("echo '(.*)'", script)[1].encode())]

    if "for_real" not in request.fixturenames:
        monkeypatch.setattr(StagedOnHost, "launch", launch)
        monkeypatch.setattr("devbench.report.page.document", lambda *_: "")
        monkeypatch.setattr("devbench.report.page.light_document", lambda *_: "")
