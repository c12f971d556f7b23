"""A class's name says what it holds, wherever a reader meets it."""

import ast
from collections import defaultdict
from pathlib import Path

import devbench

PACKAGE = Path(devbench.__file__).parent


def test_no_two_public_classes_have_one_name():
    """The API's views are the exception: each is named after what it shows."""
    places = defaultdict(list)
    for path in sorted({*PACKAGE.rglob("*.py")} - {PACKAGE / "api.py"}):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                places[node.name].append(path.relative_to(PACKAGE).as_posix())
    assert {name: paths for name, paths in places.items() if len(paths) > 1} == {}
