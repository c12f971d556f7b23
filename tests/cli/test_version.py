import tomllib

from tests.rig.needs import ROOT


def test_the_version_is_the_distributions(project):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    ran = project.devbench("--version")
    assert (ran.status, ran.out) == (0, f"devbench {version}\n")
