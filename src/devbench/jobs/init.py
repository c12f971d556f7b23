"""A first config and workflow, from a program and the phones that are attached."""

import io
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from devbench.devices.executable import Executable, examine
from devbench.devices.selection import Inventory
from devbench.jobs.arguments import with_placeholders
from devbench.payloads.collecting import Checkout, Collector
from devbench.payloads.libraries import libraries_near
from devbench.results.stored import write_text
from devbench.suite import expand, parse_resources, program_key, suite_from
from devbench.system import git
from devbench.system.errors import DevbenchError

CONFIG = Path("devbench.yml")
WORKFLOW = Path(".github/workflows/devbench.yml")
ACCEPTING = Path(".github/workflows/devbench-accept.yml")
SCHEMA = "https://raw.githubusercontent.com/org/devbench-action/v1/schemas/config.json"
CONFIRM = "20m"
_THREAD_FLAGS = {
    "llama-bench": ("-t", "--threads"),
    "llama_main": ("--cpu_threads", "-cpu_threads"),
}
"""Of programs that would start threads for cores that they are not pinned to."""

_WORKFLOW = """\
name: Benchmarks
on:
  push:
    branches: [{branch}]
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  merge_group:

# A new push cancels its pull request's last run. No run on the branch is dropped.
concurrency:
  group: devbench-${{{{ github.event.number || github.sha }}}}
  cancel-in-progress: true

permissions: {{}}

jobs:
  bench:
    if: ${{{{ !github.event.pull_request.draft }}}}
    runs-on: [{labels}]
    timeout-minutes: 90
    permissions:
      actions: read # to download the baseline
      contents: read
      issues: write # for a regression that no pull request can be told of
      pull-requests: write # to comment
      statuses: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/devbench-action@v1
{inputs}"""

_ACCEPTING = """\
# Turns the status and the comment when the label comes or goes, with no phone and no build.
# It is a workflow of its own, as any label would otherwise cancel a measurement.
name: Accept a regression
on:
  pull_request:
    types: [labeled, unlabeled]

permissions: {}

jobs:
  accept:
    if: github.event.label.name == 'devbench-accept'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: devbench-accept-${{ github.event.number }}
    permissions:
      actions: read # to download the results
      pull-requests: write
      statuses: write
    steps:
      - uses: org/devbench-action@v1
        with:
          role: accept
"""


@dataclass(frozen=True)
class Answers:
    """What the user told `devbench init`."""

    program: Sequence[str]
    """The binary or app, and its arguments."""
    resources: Sequence[str] = ()
    libraries: Sequence[str] = ()
    devices: Sequence[str] = ()
    build: str | None = None
    force: bool = False


def init(answers: Answers) -> list[str]:
    """Write the files into the working directory, and return what the user should know."""
    root = Path.cwd()
    if (top := git.top_folder(root)) and top != root.resolve():
        raise DevbenchError(
            f"GitHub reads workflows at the top of a repository. Run this in {top}."
        )
    for path in (CONFIG, WORKFLOW, ACCEPTING):
        if path.exists() and not answers.force:
            raise DevbenchError(f"{path} is already there. To replace it, add --force.")
    answers, declared = _with_named_files(answers)
    name, benchmark = _benchmark(answers, root)
    suite = suite_from({"benchmarks": {name: benchmark}}, root)
    (variant,) = expand(suite)
    local = Collector(Checkout(suite.root)).collect(variant)

    program = None
    if local.payload.kind == "binary":
        binary = root / benchmark["binary"]
        program = examine(binary)
        if not answers.libraries and (libraries := libraries_near(binary)):
            benchmark["libraries"] = [_relative(str(path), root) for path in libraries]
    devices, notes = _devices(answers, local.payload.kind, program)
    if program and devices not in ("host", ["host"]):
        notes.append(_pin(benchmark, answers.program))
    config = _yaml({"devices": devices, "confirm": CONFIRM, "benchmarks": {name: benchmark}})
    write_text(f"# yaml-language-server: $schema={SCHEMA}\n{config}", CONFIG)
    label = "" if devices in ("host", ["host"]) else "ios" if "app" in benchmark else "android"
    write_text(workflow_for(answers.build, label, git.default_branch(root)), WORKFLOW)
    write_text(_ACCEPTING, ACCEPTING)
    notes += [f"The workflow asks for a self-hosted runner with the label {label}."] * bool(label)

    untracked = [
        _relative(str(path), root)
        for path in (local.originals or {}).values()
        if path.is_relative_to(suite.root) and not git.is_tracked(path)
    ]
    if untracked and not answers.build:
        notes.append(
            f"A job's checkout will lack {', '.join(untracked)}, which git does not track. Commit "
            f"them, or give the command that builds or fetches them as the action's `build` in "
            f"{WORKFLOW} (--build writes it)."
        )
    return [
        f"Wrote {CONFIG}, {WORKFLOW} and {ACCEPTING}.",
        *declared,
        *notes,
        "Try it with `devbench run`. A push to the default branch then stores the first baseline.",
    ]


def _with_named_files(answers: Answers) -> tuple[Answers, list[str]]:
    """Make resources of the files in the args. A command on PATH finds them in the checkout."""
    program, *args = answers.program
    if not Path(program).exists():
        return answers, []
    resources = parse_resources(answers.resources)
    args, found = with_placeholders(args, resources, Path(program))
    entries = [f"{name}={path}" for name, path in (resources | found).items()]
    notes = [f"The args name {path}, so it is the resource {{{n}}}." for n, path in found.items()]
    return replace(answers, program=[program, *args], resources=entries), notes


def _benchmark(answers: Answers, root: Path) -> tuple[str, dict[str, Any]]:
    program, *args = answers.program
    resources = parse_resources(answers.resources)
    benchmark = {
        program_key(program): _relative(program, root),
        "libraries": list(answers.libraries),
        "args": " ".join(_quoted(arg) for arg in args),
        "resources": {name: _relative(path, root) for name, path in resources.items()},
    }
    return Path(program).stem or "benchmark", {k: value for k, value in benchmark.items() if value}


def _pin(benchmark: dict[str, Any], command: Sequence[str]) -> str:
    """Keep it to like cores, which is steadier, and say what that asks of its threads."""
    program, *args = command
    flags = _THREAD_FLAGS.get(Path(program).name, ())
    if flags and not any(arg.partition("=")[0] in flags for arg in args):
        benchmark["args"] = f"{benchmark.get('args', '')} {flags[0]} {{cores}}".lstrip()
    benchmark["cpus"] = "cluster"
    if "{cores}" in benchmark.get("args", ""):
        return "It is pinned to a cluster of like cores, and {cores} is their number."
    return "It is pinned to a cluster of like cores. If it has threads, give it {cores} of them."


def _quoted(arg: str) -> str:
    """No shell reads `args`, so that braces need no quotes."""
    bare = arg.replace("{", "x").replace("}", "x")
    return arg if shlex.quote(bare) == bare else shlex.quote(arg)


def _relative(path: str, root: Path) -> str:
    """The runner's checkout is somewhere else."""
    return str(Path(path).relative_to(root)) if Path(path).is_relative_to(root) else path


def _devices(answers: Answers, kind: str, program: Executable | None) -> tuple[Any, list[str]]:
    if answers.devices:
        return list(answers.devices), []
    if kind == "command":
        return "host", ["It is a command on PATH: it runs on the host, and is paired by base-dir."]
    phones = [one.info for one in Inventory().on_offer("ios" if kind == "app" else "android")]
    abi = program.abi if program else None
    fitting = [phone for phone in phones if abi is None or phone.abi in (abi, None)]
    names = [", ".join(p.model or p.id for p in some) for some in (phones, fitting)]
    if program and not program.for_android and not fitting:
        why = (
            f"It is built for {abi}, which fits no phone here" if phones else "No phone is attached"
        )
        return "host", [
            f"{why}, so that it is set to run on the host. Change `devices` for phones."
        ]
    every = "ios" if kind == "app" else "android"
    if not phones:
        return every, ["No phone is attached now. `devbench devices` shows what is seen."]
    if not fitting:
        return every, [f"It is built for {abi}, and may not run on {names[0]}."]
    if len(fitting) < len(phones):
        return list(dict.fromkeys(phone.model or phone.id for phone in fitting)), [
            f"It is built for {abi}, so it will run on {names[1]}."
        ]
    return every, [f"It will run on every phone that is attached; now that is {names[0]}."]


def workflow_for(build: str | None, label: str, branch: str) -> str:
    """`label` is the runner's, if it needs one."""
    inputs = f"        with:\n          build: {json.dumps(build)}\n" if build else ""
    labels = ", ".join(filter(None, ["self-hosted", label]))
    return _WORKFLOW.format(branch=json.dumps(branch), labels=labels, inputs=inputs)


def _yaml(document: object) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(sequence=4, offset=2)
    yaml.width = 4096
    yaml.dump(document, text)
    return text.getvalue()
