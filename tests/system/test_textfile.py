"""A saved file gives the text that was typed, and a byte that is not UTF-8 costs only itself."""

import pytest

from devbench.system.textfile import REPLACED, decode_file


@pytest.mark.parametrize(
    "encoding",
    ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"],
)
def test_unicode_is_read_exactly(encoding):
    for text in ["", *(f"took: {it}\r\n" for it in ["5µs", "Größe", "задержка", "解码", "🚀"])]:
        assert decode_file(text.encode(encoding)) == text


def test_a_stray_byte_changes_no_other_letter():
    assert decode_file(b"caf\xe9\n" + "5 µs".encode()) == f"caf{REPLACED}\n5 µs"
