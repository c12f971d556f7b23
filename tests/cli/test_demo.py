import os
import subprocess
import sys

import pytest

from tests.rig import needs


@pytest.mark.thorough
def test_the_demo_finds_its_slowdown_and_writes_the_comment_and_the_page(project, monkeypatch):
    monkeypatch.setenv("PATH", f"{needs.rig('perf') / 'bin'}{os.pathsep}{os.environ['PATH']}")
    ran = project.devbench("demo")
    comment = (project.root / "devbench-demo/comment.md").read_text()
    assert ran.status == 0
    assert "❌ 1 Regression" in ran.out
    assert "❌ 1 Regression" in comment
    assert "<html" in (project.root / "devbench-demo/report.html").read_text()
    row = project.devbench("compare", "devbench-demo", "--format", "json").row("count")
    assert (row["verdict"], row["evidence"]) == ("regressed", "paired")
    assert "time went to" in comment


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "devbench", "--help"]
    ran = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"scipy", "numpy", "pydantic", "jinja2", "github", "adbutils", "requests"}
