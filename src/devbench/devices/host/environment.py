"""The environment that a program on the host is given."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

LIBRARY_PATH = "DYLD_LIBRARY_PATH" if sys.platform == "darwin" else "LD_LIBRARY_PATH"

_TOKENS = {"GITHUB_TOKEN", "GH_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GH_ENTERPRISE_TOKEN"}
_WORKFLOW_FILES = {f"GITHUB_{name}" for name in ("ENV", "OUTPUT", "PATH", "STATE", "STEP_SUMMARY")}
_PREFIXES = ("ACTIONS_", "DEVBENCH_", "INPUT_TOKEN")


def inherited() -> dict[str, str]:
    """Our own variables, less those by which a benchmark could act as the workflow."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in _TOKENS | _WORKFLOW_FILES and not name.startswith(_PREFIXES)
    }


def settings(env: Mapping[str, str], libraries: Sequence[Path]) -> dict[str, str]:
    """What is set on top of the inherited variables. Declared libraries are found first."""
    if not libraries:
        return dict(env)
    others = env.get(LIBRARY_PATH, os.environ.get(LIBRARY_PATH))
    return {**env, LIBRARY_PATH: os.pathsep.join(filter(None, [*map(str, libraries), others]))}
