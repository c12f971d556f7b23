import subprocess

import pytest

from tests.rig.github import Repository
from tests.rig.needs import ROOT


class Releases:
    def __init__(self, folder):
        self.origin, self.clone = Repository(folder / "origin"), Repository(folder / "clone")
        self.clone.git("remote", "add", "origin", self.origin.folder)

    def release(self, tag, version=None):
        """Tags a new commit, runs the release script in a clone, and returns its complaint."""
        self.origin.commit({"pyproject.toml": f'version = "{version or tag[1:]}"\n'})
        self.origin.git("tag", "--annotate", "--message", tag, tag)
        self.clone.git("fetch", "--force", "--tags", "origin")
        script = [ROOT / ".github/release", tag]
        finished = subprocess.run(script, cwd=self.clone.folder, capture_output=True, text=True)
        return finished.stderr if finished.returncode else None


@pytest.fixture
def releases(tmp_path):
    return Releases(tmp_path)


def test_the_major_tag_follows_the_latest_release_of_its_line(releases):
    for tag, latest in [
        ("v1.9.0", "v1.9.0"),
        ("v1.10.0", "v1.10.0"),
        ("v1.9.1", "v1.10.0"),
        ("v2.0.0", "v1.10.0"),
        ("v1.10.1", "v1.10.1"),
    ]:
        assert releases.release(tag) is None
        assert releases.origin.resolve("v1") == releases.origin.resolve(latest)
    assert releases.origin.resolve("v2") == releases.origin.resolve("v2.0.0")


def test_a_tag_that_differs_from_the_package_version_is_refused(releases):
    assert "does not have version 1.1.0" in releases.release("v1.1.0", version="1.0.0")
    assert releases.origin.resolve("v1") is None


def test_a_tag_that_is_not_on_main_is_refused(releases):
    releases.origin.commit()
    releases.origin.branch("topic")
    assert "not on main" in releases.release("v1.0.0")
    assert releases.origin.resolve("v1") is None
