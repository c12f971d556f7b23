import json
import re
import subprocess
import sys
from dataclasses import dataclass

from ruamel.yaml import YAML

from tests.rig import needs
from tests.rig.act.machine import UV, copy_action, offline, path_with
from tests.rig.github.state import NAME

LABELS = ("self-hosted", "ubuntu-latest")
PROGRAMS = ("bash", "cat", "cp", "dirname", "env", "git", "mkdir", "sh")

# An input that is not here has no stand-in, and fails the test that passes it.
ARTIFACT_INPUTS = {
    "upload-artifact": {
        "name": "artifact",
        "path": "",
        "if-no-files-found": "warn",
        "retention-days": "",
        "compression-level": "6",
        "overwrite": "false",
        "include-hidden-files": "false",
        "archive": "true",
    },
    "download-artifact": {"name": "", "path": ""},
}


class Machine:
    """What stays on a runner from one job to the next. The action's environment is built once."""

    def __init__(self, folder):
        needs.isolation()
        self.rig = needs.rig("act")
        self.action = copy_action(folder / "action")
        self.stand_ins = {name: self._stand_in(folder / name) for name in ARTIFACT_INPUTS}
        self.tool_cache = folder / "tool-cache"
        self.tool_cache.mkdir()
        programs = {"python3": sys._base_executable, "uv": UV, "node": self.rig / "bin/node"}
        self.env = {"PATH": path_with(folder / "bin", *PROGRAMS, **programs)}
        self.env |= offline(needs.rig("wheelhouse") / "wheels")

    def _stand_in(self, folder):
        """act copies an action for each use, so this one only points at the rig's script."""
        inputs = ARTIFACT_INPUTS[folder.name]
        manifest = {
            "name": folder.name,
            "inputs": {name: {"default": default} for name, default in inputs.items()},
            "runs": {"using": "node20", "main": "main.mjs"},
        }
        script = self.rig / "artifacts" / f"{folder.name}.mjs"
        folder.mkdir()
        (folder / "action.yml").write_text(json.dumps(manifest))
        (folder / "main.mjs").write_text(f"import {json.dumps(script.as_uri())};")
        return folder


@dataclass
class Outcome:
    jobs: dict
    """`success` or `failure`, by the name of each job that ran: `report`, `measure-2`."""
    log: str


class Act:
    def __init__(self, machine, github, folder):
        self.machine, self.github, self.folder = machine, github, folder
        self.env = dict(machine.env)
        """The environment in which the runner was started."""
        folder.mkdir()
        github.repository.git("remote", "add", "origin", f"{github.url}/{NAME}")

    def run(self, run):
        """Runs the workflows of `run`'s commit that its event sets off."""
        home = self.folder / str(run.id)
        (home / ".cache/act").mkdir(parents=True)
        (home / ".cache/act/tool_cache").symlink_to(self.machine.tool_cache)
        event = home / "event.json"
        variables = self.github.environment(run, event)
        del variables["GITHUB_EVENT_PATH"]
        variables["SHA_REF"] = run.sha
        # act's own home is new for each run, but a runner's jobs have one.
        (self.folder / "home").mkdir(exist_ok=True)
        variables["HOME"] = self.folder / "home"

        repository = self.github.repository
        branch = repository.git("branch", "--show-current")
        repository.checkout(run.sha)
        options = [
            ("--json", "--eventpath", event, "--secret", f"GITHUB_TOKEN={run.token}"),
            ("--container-daemon-socket", "-", "--no-cache-server"),
            *(("--platform", f"{label}=-self-hosted") for label in LABELS),
            *(("--env", f"{name}={value}") for name, value in variables.items()),
            *(("--local-repository", f"{uses}={path}") for uses, path in self._actions().items()),
        ]
        if (repository.folder / run.workflow).exists():  # act heeds no `types`.
            options.append(("--workflows", run.workflow))
        finished = subprocess.run(
            [
                self.machine.rig / "bin/act",
                run.event,
                *(word for words in options for word in words),
            ],
            cwd=repository.folder,
            env=self.env | {"HOME": str(home), "ACT_DISABLE_VERSION_CHECK": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        repository.checkout(branch)
        outcome = _read_log(finished.stdout)
        print(outcome.log)
        assert run.token not in finished.stdout
        return outcome

    def _actions(self):
        """A local folder for each `uses:`, under the very ref by which it is pinned."""
        manifest = YAML().load(self.machine.action / "action.yml")
        steps = list(manifest["runs"]["steps"])
        for workflow in self.github.repository.folder.glob(".github/workflows/*.yml"):
            steps += [
                step for job in YAML().load(workflow)["jobs"].values() for step in job["steps"]
            ]
        actions = {"org/devbench-action@v1": self.machine.action}
        for step in steps:
            if found := re.fullmatch(r"actions/(\w+-artifact)@.*", step.get("uses", "")):
                assert set(step["with"]) <= set(ARTIFACT_INPUTS[found[1]])
                actions[found[0]] = self.machine.stand_ins[found[1]]
        return actions


def _read_log(output):
    jobs, lines = {}, []
    for line in output.splitlines():
        entry = json.loads(line) if line.startswith("{") else {"msg": line}
        job = entry.get("job", "").rpartition("/")[2].strip()
        lines.append(f"[{job}] {entry['msg'].rstrip()}")
        if entry.get("jobResult") in ("success", "failure"):
            jobs[job] = entry["jobResult"]
    return Outcome(jobs, "\n".join(lines))
