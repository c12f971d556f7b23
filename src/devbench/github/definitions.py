"""Reading a checkout's workflow files, for the `build` input that they give the action."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_FILES = (".github/workflows/*.y*ml", ".github/actions/**/action.y*ml")
_NAMING = ("name", "config", "binary", "part")


def changed_build(base: Path, head: Path, command: str) -> tuple[str, str] | None:
    """Base's and head's spelling of `command`, if the two checkouts' workflows differ on it."""
    before = _commands(base)
    for use, written in _commands(head).items():
        may_be_ours = written == command or "${{" in written
        if may_be_ours and before.get(use, written) != written:
            return before[use], written
    return None


def _commands(top: Path) -> dict[tuple[str, ...], str]:
    """Each `build` input, by its file and the inputs that name its suite."""
    found = {}
    for path in (path for pattern in _FILES for path in top.glob(pattern)):
        with suppress(OSError, YAMLError, ValueError, RecursionError, AttributeError, TypeError):
            for given in _inputs(YAML(typ="safe").load(path)):
                if "build" in given:
                    use = str(path.relative_to(top)), *(str(given.get(key)) for key in _NAMING)
                    found[use] = str(given["build"]).strip()
    return found


def _inputs(document: dict[str, dict[str, object]]) -> Iterator[dict[str, object]]:
    """What each step, and each job that calls a workflow, is given under `with`."""
    for job in [*document.get("jobs", {}).values(), document.get("runs", {})]:
        if isinstance(job, dict):
            yield from (user.get("with") or {} for user in [job, *job.get("steps", [])])
