import pytest

from tests.jobs.ci.project import Project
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
    monkeypatch.setattr("devbench.github.retries.sleep", waited.append)
    return waited
