"""A suite of one benchmark, from the action's inputs or the command line."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath

from devbench.errors import DevbenchError
from devbench.suite.fields import NAME
from devbench.suite.loading import suite_from
from devbench.suite.suite import Suite


def inline_suite(
    binary: str,
    args: str | Sequence[str] = (),
    resources: Iterable[str] = (),
    libraries: Iterable[str] = (),
    root: Path = Path(),
) -> Suite:
    """`resources` are `[NAME=]PATH`. The benchmark is named after its binary."""
    benchmark = {
        program_key(binary): binary,
        "args": args if isinstance(args, str) else list(args),
        "resources": parse_resources(resources),
        "libraries": [library.strip() for library in libraries if library.strip()],
    }
    given = {key: value for key, value in benchmark.items() if value}
    return suite_from({"benchmarks": {PurePath(binary).name or "benchmark": given}}, root)


def program_key(path: str) -> str:
    """The config's key for a program, by its extension."""
    return {".apk": "apk", ".app": "app", ".ipa": "app"}.get(PurePath(path).suffix, "binary")


def parse_resources(entries: Iterable[str]) -> dict[str, str]:
    """Paths by name. One given without a name is named after its file, less the extension."""
    resources: dict[str, str] = {}
    for entry in filter(None, map(str.strip, entries)):
        if named := re.fullmatch(rf"(?s)({NAME})\s*=\s*(.*)", entry):
            name, path = named.groups()
        else:
            name, path = _name_for(entry, resources), entry
        if name in resources:
            raise DevbenchError(
                f"resources: {resources[name]} and {path} are both named {name!r}. "
                "Give each its own name, as NAME=PATH."
            )
        resources[name] = path
    return resources


def _name_for(path: str, taken: Iterable[str]) -> str:
    file = PurePath(path)
    name = re.sub(r"[^\w.-]", "_", file.name if file.stem in taken else file.stem)
    return name if re.fullmatch(NAME, name) else f"_{name}"
