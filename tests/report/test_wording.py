import ast
import math

import pytest

from devbench.report import phrase, sentence
from devbench.results.reasons import Code, Reason
from tests.rig.needs import ROOT

BRACES = "{0} {x.__class__} }{ %s"


def made_up(code, text="text", count=3, number=0.05, *, flag=True, absent=False):
    by_type = {
        str: text,
        int: count,
        float: number,
        bool: flag,
        list[str]: [] if absent else [text, text],
        list[tuple[str, str]]: [] if absent else [(text, text)],
        list[int]: [count] if absent else [count, count],
        str | None: None if absent else text,
        float | None: None if absent else number,
        Reason: Code.CRASHED(how=text),
    }
    return code(**{name: by_type[kind] for name, kind in code.facts.items()})


@pytest.mark.parametrize(
    "facts",
    [
        {},
        {"flag": False, "absent": True, "count": 1},
        {"text": "", "count": 0, "number": 0.0},
        {"text": "ab" * 100_000, "count": 10**400, "number": 1.7e308},
        {"count": -1, "number": -5e-324},
        {"number": math.inf},
        {"number": -math.inf},
        {"number": math.nan},
    ],
    ids=["usual", "absent", "empty", "huge", "negative", "inf", "-inf", "nan"],
)
def test_every_code_is_worded_whatever_its_facts(facts):
    for code in Code:
        assert sentence(made_up(code, **facts)) or facts["text"] == "", code


def test_braces_in_a_fact_stay_as_they_are():
    for code in Code:
        usual = sentence(made_up(code, "7" * len(BRACES)))
        whole = usual.count("7" * len(BRACES))
        assert sentence(made_up(code, BRACES)).count(BRACES) == whole, code


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        (
            Code.STARTED_AFRESH(attempts=1, conclusion="suspect"),
            "This run started afresh, and set aside 1 earlier attempt that ended `suspect`.",
        ),
        (
            Code.NEEDS_CONFIRM(seconds=601.0),
            "To settle it, set `confirm: 11m`, which is spent only on what looks slower; or run it "
            "again with its launches kept (re-run the job, or `--resume`).",
        ),
        (
            Code.STORED_TOO_NOISY(findable=12.0),
            "These numbers are from different times, "
            "so the launches are too few to rule anything out.",
        ),
        (Code.THRESHOLD_RAISED(base=0.03, head=0.0525), "Its threshold rose from 3% to 5.25%."),
        (
            Code.BASE_FAILED(failure=Code.NOT_STAGED(error="No room.")),
            "There is nothing to compare it with: base could not be staged. No room.",
        ),
    ],
)
def test_a_fact_is_written_in_the_format_that_its_entry_names(reason, words):
    assert sentence(reason) == words


def test_a_phrase_follows_it():
    assert phrase(Code.CRASHED(how="exited with status 1")) == "exited with status 1"


def is_code(node):
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "Code"


@pytest.fixture(scope="module")
def calls():
    """Each `Code.X(...)` in the source, with its place."""
    return [
        (f"{path.relative_to(ROOT)}:{node.lineno}", node)
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Call) and is_code(node.func)
    ]


def test_every_reason_that_the_source_makes_has_just_the_declared_facts(calls):
    wrong = [
        place
        for place, call in calls
        if call.args or {given.arg for given in call.keywords} != set(Code[call.func.attr].facts)
    ]
    assert wrong == []


def test_the_source_makes_every_reason(calls):
    assert {call.func.attr for _, call in calls} == {code.name for code in Code}
