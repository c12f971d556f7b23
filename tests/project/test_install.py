"""The package as its users get it: installed outside the checkout, here from the wheelhouse."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from tests.rig import needs
from tests.rig.act.machine import UV, offline
from tests.rig.github import Repository


def run(*command, cwd):
    env = os.environ | offline(needs.rig("wheelhouse") / "wheels") | {"UV_NO_CACHE": "1"}
    subprocess.run(command, cwd=cwd, env=env, check=True)


@pytest.fixture
def source(tmp_path):
    """A repository of its own, with what this checkout would commit for the package."""
    folder = tmp_path / "source"
    for name in ("src", "templates"):
        shutil.copytree(needs.ROOT / name, folder / name)
    for name in (".gitignore", "README.md", "pyproject.toml"):
        shutil.copy(needs.ROOT / name, folder)
    Repository(folder).commit()
    return folder


def built_wheel(source):
    dist = source.with_name("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", dist, cwd=source)
    [wheel] = dist.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert "devbench/py.typed" in archive.namelist()
    return wheel


def git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize(
    "requirement", [built_wheel, pytest.param(git_url, marks=pytest.mark.thorough)]
)
def test_the_demo_runs_once_installed(requirement, source, tmp_path):
    home = tmp_path / "home"
    run(UV, "venv", "--python", sys.executable, home / ".venv", cwd=tmp_path)
    run(UV, "pip", "install", "--python", ".venv", requirement(source), cwd=home)
    shutil.rmtree(source)

    run(home / ".venv/bin/devbench", "demo", cwd=home)
    [comment] = home.glob("devbench-demo/**/comment.md")
    assert re.search(r"\| count \| .*slower", comment.read_text())
