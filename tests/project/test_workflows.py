import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from devbench.jobs import init
from devbench.suite import load_suite
from tests.project import workflows
from tests.rig import needs
from tests.rig.needs import ROOT

TOOLS = Path(sys.executable).parent
CONFIGS = sorted([*ROOT.glob("examples/*/devbench.yml"), ROOT / "benchmarks/devbench.yml"])


@pytest.fixture(scope="module")
def gathered(tmp_path_factory):
    """One repository that has the action, and all the workflows in .github/workflows."""
    folder = tmp_path_factory.mktemp("workflows")
    (folder / ".git").mkdir()
    shutil.copytree(ROOT / ".github", folder / ".github")
    shutil.copy(ROOT / "action.yml", folder)
    for name, text in workflows.whole().items():
        if not name.startswith(".github/"):
            (folder / ".github/workflows" / (re.sub(r"\W+", "-", name) + ".yml")).write_text(text)
    return folder


def check(*command, cwd=ROOT):
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr


def test_workflows_pass_actionlint(gathered):
    linters = needs.rig("linters")
    check(linters / "actionlint", "-shellcheck", linters / "shellcheck", cwd=gathered)


def test_workflows_and_the_action_pass_zizmor(gathered):
    check(TOOLS / "zizmor", "--offline", "--strict-collection", ".", cwd=gathered)


@pytest.mark.parametrize(
    ("schema", "pattern"),
    [
        ("github-workflows", ".github/workflows/*.yml"),
        ("github-actions", "action.yml"),
        ("dependabot", ".github/dependabot.yml"),
    ],
)
def test_files_for_github_match_its_schemas(gathered, schema, pattern):
    files = gathered.glob(pattern)
    check(TOOLS / "check-jsonschema", "--builtin-schema", f"vendor.{schema}", *files)


def test_every_input_that_is_shown_exists():
    inputs = workflows.load((ROOT / "action.yml").read_text())["inputs"]
    shown = {
        (place, key)
        for place, text in (workflows.files() | workflows.blocks()).items()
        for step in workflows.uses_of_the_action(workflows.load(text))
        for key in step.get("with") or {}
    }
    assert shown
    assert [(place, key) for place, key in shown if key not in inputs] == []


def test_each_action_is_pinned_to_the_same_commit_everywhere():
    """No linter can tell a mistyped commit without a network."""
    texts = [*workflows.files().values(), *workflows.blocks().values()]
    texts.append((ROOT / "action.yml").read_text())
    pins = set(re.findall(r"uses: (\S+)@(\w+) # (\S+)", "\n".join(texts)))
    assert len(pins) == len({(action, tag) for action, _, tag in pins}) > 0, sorted(pins)


def test_every_workflow_that_holds_phones_spares_them():
    holding = {place: text for place, text in workflows.whole().items() if "[self-hosted" in text}
    holding = {place: text for place, text in holding.items() if not place.startswith(".github")}
    assert any(place.startswith("README") for place in holding)
    for place, text in holding.items():
        for needed in ("cancel-in-progress", "timeout-minutes", ".draft", "ready_for_review"):
            assert needed in text, place


def test_dependabot_is_pointed_at_every_examples_workflows():
    """Outside the top folder, it reads only the files that lie in a folder itself."""
    folders = workflows.load((ROOT / ".github/dependabot.yml").read_text())["updates"][0]
    patterns = [f"{folder[1:]}/*.yml" for folder in folders["directories"] if folder != "/"]
    read = {str(path.relative_to(ROOT)) for pattern in patterns for path in ROOT.glob(pattern)}
    assert read == {name for name in workflows.files() if name.startswith("examples/")}


def test_no_workflow_uses_pull_request_target():
    """GitHub blocks that event by default, and it hands a fork a write token."""
    events = {place: str(workflows.load(text)["on"]) for place, text in workflows.whole().items()}
    assert any(place.startswith("examples/forks/") for place in events)
    assert [place for place in events if "pull_request_target" in events[place]] == []


@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.parent.name)
def test_shipped_configs_are_valid(config):
    assert load_suite(config).config.benchmarks


@pytest.mark.parametrize(
    "file", sorted(ROOT.glob(f"examples/*/{init.WORKFLOW}")), ids=lambda path: path.parts[-4]
)
def test_an_examples_workflow_is_what_init_writes_or_says_how_it_differs(file):
    shown = workflows.load(text := file.read_text())
    build = next(workflows.uses_of_the_action(shown))["with"]["build"]
    label = "ios" if file.parts[-4] == "ios" else "android"
    written = workflows.load(init.workflow_for(build, label, "main"))
    assert (shown != written) == text.startswith("# Unlike the workflow that `devbench init`")
    del written["jobs"]
    assert {key: shown[key] for key in written} == written


def test_the_other_examples_can_be_added_to_what_init_writes():
    """A `workflow_run` goes by the name of the workflow that it follows."""
    name = workflows.load(init.workflow_for(None, "", "main"))["name"]
    for place, text in workflows.files().items():
        if place.startswith("examples/") and not place.endswith(init.WORKFLOW.as_posix()):
            assert "self-hosted" not in text, place
            if follows := workflows.load(text)["on"].get("workflow_run"):
                assert name in follows["workflows"], place


def test_every_example_is_listed():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", (ROOT / "examples/README.md").read_text(), re.M)
    assert set(listed) == {path.name for path in (ROOT / "examples").iterdir() if path.is_dir()}


def test_shell_scripts_pass_shellcheck():
    folders = (".ci", ".github", "benchmarks", "examples", "scripts", "tests/rig/setup")
    files = [path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file()]
    scripts = [path for path in files if re.match(rb"#!.*\b(ba)?sh\b", path.read_bytes())]
    assert ROOT / "scripts/bootstrap" in scripts
    check(needs.rig("linters") / "shellcheck", *scripts)
