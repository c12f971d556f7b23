"""The outputs that a launch gives, and their comparison with base's."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.readers import (
    OutputSource,
    UnusableOutputError,
    ValueDifference,
    difference,
    digest,
    preview,
    read_outputs,
    unread_line,
)
from tests.readers.examples import read


def npy(tensor):
    buffer = io.BytesIO()
    np.save(buffer, tensor)
    return buffer.getvalue()


def from_file(data, dtype=None, name="out.bin"):
    return read_outputs({"x": OutputSource(file=name, dtype=dtype)}, [], {name: data})["x"]


def test_a_json_line_gives_its_text_or_its_json():
    text = '{"output": "a", "value": "hi"}\n{"output": "b", "value": [1.5, NaN]}\n'
    assert read(text) is None
    assert read_outputs({}, [text], {}) == {"a": "hi", "b": "[1.5, NaN]"}


def test_a_pattern_gives_every_match_and_a_copy_counts_once():
    text = "answer=1\nanswer=2\nsum=7\nsum=7\n"
    patterns = {"answer": "answer=(.*)", "sum": r"sum=\d", "absent": "x(y)"}
    sources = {name: OutputSource(regex) for name, regex in patterns.items()}
    sources["no file"] = OutputSource(file="gone.npy")
    assert read_outputs(sources, [text, text], {}) == {"answer": "1\n2", "sum": "sum=7"}


def test_a_file_is_a_tensor_or_a_text():
    tensor = np.asfortranarray(np.arange(6, dtype=">f4").reshape(2, 3))
    assert from_file(npy(tensor)).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert digest(from_file(npy(tensor))) == digest(np.arange(6, dtype="<f4").reshape(2, 3))
    assert from_file(npy(np.array([1 + 2j]))).tolist() == [[1, 2]]
    assert from_file(b"\x01\x00\xff\xff", "int16").tolist() == [1, -1]
    assert from_file(b"\xc0\x3f\x00\xc0", "bfloat16").tolist() == [1.5, -2]
    assert from_file(b"a cat\n") == "a cat\n"
    assert from_file(b"\x89PNG\0").tolist() == [137, 80, 78, 71, 0]
    assert difference(from_file(b"\xfe"), from_file(b"\xff"))


@pytest.mark.parametrize(
    ("data", "dtype", "name", "cause"),
    [
        (b"12345", "float32", "out.bin", "5 bytes"),
        (npy(np.zeros(9))[:-3], None, "out.npy", "not a whole .npy"),
        (b"", None, "out.npy", "not a whole .npy"),
        (npy(np.array([{}])), None, "out.npy", "not a whole .npy"),
        (npy(np.array(["a"])), None, "out.npy", "not numbers"),
    ],
)
def test_a_damaged_file_is_refused(data, dtype, name, cause):
    with pytest.raises(UnusableOutputError, match=cause):
        from_file(data, dtype, name)


FLOATS = st.floats(-1e6, 1e6) | st.sampled_from([np.inf, -np.inf, np.nan, 1.0, 1.001])
TOLERANCES = st.sampled_from([0, 1e-3, 0.5])


@given(st.lists(st.tuples(FLOATS, FLOATS), max_size=3), TOLERANCES, TOLERANCES)
def test_numbers_agree_as_in_allclose_whether_printed_or_saved(pairs, relative, absolute):
    base, head = np.array(pairs).reshape(-1, 2).T
    close = np.allclose(head, base, rtol=relative, atol=absolute, equal_nan=True)
    assert (difference(base, head, relative, absolute) is None) == close
    printed = str(base.tolist()), str(head.tolist())
    assert (difference(*printed, relative, absolute) is None) == close


def test_the_largest_error_beyond_the_tolerance_is_placed():
    base = np.array([[1000, 1], [2, 3]], np.float32)
    head = np.array([[1005, 1.5], [4, 3]], np.float32)
    assert difference(base, head, 0.01) == ValueDifference(
        "number", "2.0", "4.0", (1, 0), 2.0, 2, 4
    )
    head[1, 1] = np.nan
    assert difference(base, head, 0.01) == ValueDifference(
        "number", "3.0", "nan", (1, 1), None, 3, 4
    )
    assert difference(base, head[0]) == ValueDifference("shape", "float32[2, 2]", "float32[2]")
    assert difference(np.array([0], np.uint8), np.array([255], np.uint8)).error == 255


def test_a_checksum_differs_in_its_last_digit():
    assert difference(str(2**64 - 1), str(2**64 - 2)).head == "18446744073709551614"
    assert difference(np.array([2**62]), np.array([2**62 + 1]))
    assert difference("9e1f", "9e2f", relative=100).kind == "text"


def test_a_tolerance_holds_for_the_numbers_among_equal_words():
    assert difference("cat 0.913", "cat 0.914", 0.01) is None
    assert difference("cat 0.913", "dog 0.913", 0.01).kind == "text"
    assert difference("cat 0.913", "cat -nan", 0.01).head == "-nan"
    assert difference("[1, 2]", "[1, 2, 3]", 0.01).kind == "text"
    assert difference("It is 4.", "It is 5.") == ValueDifference("text", "It is 4.", "It is 5.")


def test_long_values_are_shown_short_and_where_they_part():
    found = difference("la " * 500 + "cat\n", "la " * 500 + "dog\n")
    assert found.base.startswith("…")
    assert found.base.endswith("la cat\\n")
    assert len(preview("la " * 500)) == 201
    assert preview(np.arange(10, dtype=np.int8)) == "int8[10]: 0, 1, 2, 3, 4, 5, …"
    assert digest("cat") == "77af778b51abd4a3"
    assert digest(np.zeros((2, 3))) != digest(np.zeros((3, 2)))


def test_unread_output_is_quoted_by_its_likeliest_figure():
    zstd = " 3#Synthetic 50% :  10000000 ->   3230847 (x3.095),  204.1 MB/s, 1301.2 MB/s"
    assert unread_line([f"zstd 1.5.4\n{zstd}\r 3#\n"]) == " ".join(zstd.split())
    assert unread_line(["score 17\n", ""]) == "score 17"
    assert unread_line(['done with conv2 in v1.2\n{"output": "a", "value": 3}\n']) is None
