"""Every workflow that the project ships or shows, and every use of the action."""

import re
import textwrap

from ruamel.yaml import YAML

from tests.rig.needs import ROOT


def load(text):
    return YAML(typ="safe", pure=True).load(text)


def files():
    found = [*ROOT.glob(".github/workflows/*.yml"), *ROOT.glob("examples/**/*.yml")]
    texts = {path.relative_to(ROOT).as_posix(): path.read_text() for path in sorted(found)}
    return {name: text for name, text in texts.items() if is_workflow(text)}


def blocks():
    """The YAML in the manual, by page and line."""
    found = {}
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]:
        text = page.read_text()
        for block in re.finditer(r"^ *```ya?ml\n(.*?)^ *```", text, re.MULTILINE | re.DOTALL):
            line = text.count("\n", 0, block.start()) + 1
            found[f"{page.relative_to(ROOT)}:{line}"] = textwrap.dedent(block[1])
    return found


def is_workflow(text):
    return all(re.search(f"^{key}:", text, re.MULTILINE) for key in ("on", "jobs"))


def whole():
    return files() | {name: text for name, text in blocks().items() if is_workflow(text)}


def uses_of_the_action(node):
    """The steps that run devbench, at any depth in a document."""
    if isinstance(node, dict):
        if re.fullmatch(r"\./|.*/devbench-action@.*", str(node.get("uses"))):
            yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from uses_of_the_action(child)
