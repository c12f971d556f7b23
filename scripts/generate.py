"""Rewrites what is derived from the code: the JSON Schemas, and the manual's reference tables.

A table stands between `<!-- generated: NAME -->` and `<!-- end -->`. A test fails when any of
this is out of date.
"""

import json
import re
from pathlib import Path

import typer

from devbench.cli import app
from devbench.results.model import Results
from devbench.suite import config

ROOT = Path(__file__).parents[1]
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def files() -> dict[Path, str]:
    """What each derived file should hold."""
    results = Results.model_json_schema()
    results["required"].insert(0, "format")
    suite = config.Config.model_json_schema() | {"title": "devbench.yml"}
    wanted = {
        ROOT / "schemas/config.json": _schema(suite),
        ROOT / "schemas/results.json": _schema(results | {"title": "results.json"}),
    }
    for page in (ROOT / "docs").glob("*.md"):
        text = page.read_text(encoding="utf-8")
        wanted[page] = _BLOCK.sub(lambda block: block[1] + _table(block[2]) + block[3], text)
    return wanted


def _schema(schema: dict[str, object]) -> str:
    """With no defaults: the models hold them as parsed, 600.0 for `10m`, which no file may say."""

    def cleaned(node: object, *, names: bool = False) -> object:
        if isinstance(node, list):
            return [cleaned(item) for item in node]
        if not isinstance(node, dict):
            return node
        return {
            key: cleaned(value, names=key == "properties" and not names)
            for key, value in node.items()
            if names or key not in ("default", "title")
        }

    header = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": schema["title"]}
    return json.dumps(header | cleaned(schema), indent=2, ensure_ascii=False) + "\n"


def _table(name: str) -> str:
    if section := getattr(config, name, None):
        heading = "key"
        rows = [(field.alias, field.description) for field in section.model_fields.values()]
    else:
        heading = "option"
        command = typer.main.get_command(app).commands[name]
        context = typer.Context(command)
        records = (parameter.get_help_record(context) for parameter in command.params)
        rows = [(usage, re.sub(r" +", " ", text)) for usage, text in filter(None, records)]
    lines = [f"| {heading} | meaning |", "| --- | --- |"]
    lines += ["| `{}` | {} |".format(*(cell.replace("|", "\\|") for cell in row)) for row in rows]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for path, text in files().items():
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(exist_ok=True)
            path.write_text(text, encoding="utf-8")
