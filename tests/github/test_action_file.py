"""action.yml, the code and the manual agree."""

import re

from devbench.action.inputs import Inputs
from tests.rig.github.runner import ACTION
from tests.rig.needs import ROOT

STEPS = {step["name"]: step for step in ACTION["runs"]["steps"]}


def documented(heading):
    manual = (ROOT / "docs/action.md").read_text()
    section = manual.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return dict(re.findall(r"(?m)^\| `([a-z-]+)` \| (.*?) \|", section))


def test_every_input_reaches_the_code_with_the_same_default():
    given = STEPS["Check the inputs"]["env"]
    for name, described in ACTION["inputs"].items():
        if name not in ("token", "python", "matrix"):
            field = name.replace("-", "_")
            assert given[f"DEVBENCH_{field.upper()}"] == f"${{{{ inputs.{name} }}}}"
            assert getattr(Inputs(), field) == described.get("default", "")
    assert len(Inputs.model_fields) == len(ACTION["inputs"]) - 3


def test_the_manual_lists_every_input_and_output():
    inputs = documented("Inputs")
    assert list(inputs) == list(ACTION["inputs"])
    assert list(documented("Outputs")) == list(ACTION["outputs"])
    for name, described in ACTION["inputs"].items():
        assert described.get("default", "").strip("${} ") in inputs[name]


def test_only_the_steps_that_talk_to_github_get_the_token():
    holders = [name for name, step in STEPS.items() if "token" in str(step)]
    assert holders == [
        "Check the inputs",
        "Find the baseline",
        "Find an older baseline",
        "Judge",
        "Report",
    ]


def test_scripts_are_fixed_text_that_a_cancel_can_reach():
    for step in STEPS.values():
        if "run" in step:
            assert step["run"].startswith("exec ")
            assert "${{" not in step["run"]
        else:
            assert re.fullmatch(r"[\w/-]+@[0-9a-f]{40}", step["uses"])


def test_every_step_after_measuring_always_runs():
    later = list(STEPS)[list(STEPS).index("Measure") + 1 :]
    assert len(later) == 6
    assert all("always()" in STEPS[name]["if"] for name in later)
