"""The manual and the schemas say what the code does."""

import json
import re
import shlex

import jsonschema
import pytest
import typer
from ruamel.yaml import YAML

from devbench.cli import app
from devbench.suite import load_suite
from scripts import generate
from tests.rig.needs import ROOT
from tests.user import reports

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("examples/**/*.md")),
]


def blocks(language, pages=PAGES):
    fenced = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(text, id=f"{page.relative_to(ROOT)} {number}")
        for page in pages
        for number, text in enumerate(fenced.findall(page.read_text()))
    ]


def check(schema, document):
    jsonschema.validate(document, json.loads((ROOT / "schemas" / schema).read_text()))


def test_the_schemas_and_reference_tables_are_up_to_date():
    stale = [path.name for path, text in generate.files().items() if path.read_text() != text]
    assert not stale, "run scripts/generate.py"


@pytest.mark.parametrize("text", [b for b in blocks("yaml") if "benchmarks:" in b.values[0]])
def test_each_config_is_valid_to_devbench_and_to_an_editor(text, project):
    assert load_suite(project.write("devbench.yml", text)).config.benchmarks
    check("config.json", YAML(typ="safe").load(text))


def test_the_schema_refuses_a_misspelt_key():
    with pytest.raises(jsonschema.ValidationError, match="timout"):
        check("config.json", {"benchmarks": {"a": {"binary": "a", "timout": "1m"}}})


@pytest.mark.parametrize("text", [b for b in blocks("json") if '"format"' in b.values[0]])
def test_each_results_file_is_valid(text, project):
    check("results.json", json.loads(text))
    assert project.devbench("compare", project.write("results.json", text)).status == 0


@pytest.mark.parametrize(
    "text", [b for b in blocks("sh") if re.search("^devbench ", b.values[0], re.M)]
)
def test_each_command_parses(text):
    commands = typer.main.get_command(app).commands
    for line in re.findall(r"^devbench ([^|>\n]*)", text.replace("\\\n", ""), re.MULTILINE):
        name, *args = shlex.split(line, comments=True)
        assert commands[name].make_context(name, args).params


@pytest.mark.parametrize("text", blocks("python"))
def test_each_python_example_runs(text, project, capsys):
    project.program(reports(41.5), name="build/bench")
    project.program(reports(41.5))
    project.config()
    exec(text, {})
    assert re.search("41.5 ms|unchanged|No Regression", capsys.readouterr().out)


def test_what_a_run_writes_fits_the_schema(project):
    project.program(reports(41.5))
    project.config()
    project.store_baseline()
    project.against_baseline()
    check("results.json", project.results())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_leads_somewhere(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
