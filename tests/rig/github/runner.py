"""Plays the steps of action.yml in this process, which is far quicker than `act`.

It knows only the expressions that action.yml uses, and fails on any other.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

from ruamel.yaml import YAML
from typer.main import get_command

from devbench.cli import ci
from tests.rig.github.state import NAME
from tests.rig.needs import ROOT

ACTION = YAML(typ="safe").load(ROOT / "action.yml")
_STEPS = get_command(ci.app)
_KEPT = ("PATH", "HOME", "TMPDIR", "DEVBENCH_CACHE_DIR", "DEVBENCH_ISOLATED")


@dataclass
class Job:
    """One use of the action in the run `run`."""

    github: object
    run: object
    workspace: Path
    inputs: dict
    temp: Path
    environment: dict = field(default_factory=dict)
    status: int = 0
    log: str = ""
    summary: str = ""
    _values: dict = field(default_factory=dict)
    _next: int = 1

    def __post_init__(self):
        assert self.inputs.keys() <= ACTION["inputs"].keys()
        self._values |= {"github.token": self.run.token, "always()": True, "!cancelled()": True}
        for name, described in ACTION["inputs"].items():
            default = self._fill(described.get("default", ""))
            self._values[f"inputs.{name}"] = str(self.inputs.get(name, default))

    @property
    def outputs(self):
        return {name: self._fill(output["value"]) for name, output in ACTION["outputs"].items()}

    def play(self, until=None):
        """Go on to the end, or stop before the step with this name."""
        steps = ACTION["runs"]["steps"]
        assert until is None or any(step["name"] == until for step in steps)
        while self._next < len(steps) and steps[self._next]["name"] != until:
            step = steps[self._next]
            self._next += 1
            if self._applies(step.get("if", "")):
                self._upload(step) if "uses" in step else self._run(step)
        return self

    def spawn(self):
        """Start the next step as a process of its own, as the runner does, to signal it."""
        step = ACTION["runs"]["steps"][self._next]
        self.skip()
        environment = self._environment(step, Path(tempfile.mkdtemp(dir=self.temp)))
        environment |= {"GITHUB_ACTION_PATH": str(ROOT), "DEVBENCH_PYTHON": sys.executable}
        return subprocess.Popen(["bash", "-c", step["run"]], cwd=self.workspace, env=environment)

    def skip(self):
        """The next step is killed before it has done anything."""
        self._next += 1
        return self

    def cancel(self):
        self._values["!cancelled()"] = False
        return self

    def _applies(self, condition):
        choices = [re.findall(r"[^\s&${}]+", choice) for choice in condition.split("||")]
        healthy = not self.status and self._values["!cancelled()"]
        return ("()" in condition or healthy) and any(all(map(self._value, one)) for one in choices)

    def _value(self, name):
        if name.startswith(("steps.", "toJSON(matrix)")):
            return self._values.get(name, "")
        return self._values[name]

    def _fill(self, text):
        return re.sub(r"\${{ (.*?) }}", lambda found: self._value(found[1]), text)

    def _upload(self, step):
        given = {name: self._fill(str(value)) for name, value in step["with"].items()}
        path, own = Path(given["path"]), f"steps.{step['id']}"
        self._values[f"{own}.outcome"] = "failure" if self.github.is_full else "success"
        if self.github.is_full:
            self.status = self.status or int(not step.get("continue-on-error"))
            return
        zipped = step["with"].get("archive", True)
        name, files = (given["name"], path) if zipped else (path.name, path.read_bytes())
        artifact = self.github.upload(self.run, name, files)
        artifact.days = int(given["retention-days"] or 0) or None
        page = f"https://github.com/{NAME}/actions/runs/{self.run.id}/artifacts/{artifact.id}"
        self._values[f"{own}.outputs.artifact-url"] = page

    def _environment(self, step, folder):
        (folder / "output").touch()
        (folder / "summary").touch()
        return {
            **{name: os.environ[name] for name in _KEPT if name in os.environ},
            **self.github.environment(self.run, folder / "event.json"),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(folder / "output"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            **{name: self._fill(value) for name, value in step["env"].items()},
            **self.environment,
        }

    def _run(self, step):
        folder, log = Path(tempfile.mkdtemp(dir=self.temp)), io.StringIO()
        output, summary = folder / "output", folder / "summary"
        environment = self._environment(step, folder)
        with (
            mock.patch.dict(os.environ, environment, clear=True),
            contextlib.chdir(self.workspace),
            contextlib.redirect_stdout(log),
            contextlib.redirect_stderr(log),
        ):
            self.status = (
                _STEPS.main(step["run"].split()[-1:], standalone_mode=False) or self.status
            )
        self.log += log.getvalue()
        self.summary += summary.read_text()
        for name, _, value in re.findall(r"(?ms)^(\S+)<<(\w+)\n(.*?)\n\2$", output.read_text()):
            self._values[f"steps.{step.get('id')}.outputs.{name}"] = value
