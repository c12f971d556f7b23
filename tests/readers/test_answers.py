"""The outputs that a launch prints to be compared with base's."""

from devbench.readers import read_outputs
from tests.readers.examples import line, read


def test_a_json_line_gives_its_text_or_its_json():
    text = '{"output": "a", "value": "hi"}\n{"output": "b", "value": [1.5, NaN]}\n'
    assert read(text) is None
    assert read_outputs([text], {}) == {"a": "hi", "b": "[1.5, NaN]"}
    assert read(text + line("time", 1)).outputs == {"a": "hi", "b": "[1.5, NaN]"}


def test_a_pattern_gives_every_match_and_a_copy_counts_once():
    text = "answer=1\nanswer=2\nsum=7\nsum=7\n"
    patterns = {"answer": "answer=(.*)", "sum": r"sum=\d", "absent": "x(y)"}
    assert read_outputs([text, text], patterns) == {"answer": "1\n2", "sum": "sum=7"}
