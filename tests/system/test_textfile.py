"""A saved file gives the text that was typed, or a warning that its encoding was guessed."""

from random import Random

import pytest

from devbench.system.textfile import decode_file
from tests.readers.examples import OUTPUTS, each_line


def config(name):
    return f"benchmarks:\r\n  {name}:\r\n    binary: build/bench\r\n    args: -t 4\r\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_is_read_exactly(encoding, caplog):
    for text in ["", *OUTPUTS.values(), *map(config, ["5µs", "Größe", "задержка", "解码", "🚀"])]:
        assert decode_file(text.encode(encoding)) == text
    assert bool(caplog.records) == (encoding in ("utf-16-le", "utf-16-be"))


@pytest.mark.parametrize(
    "text",
    [
        "# coding: cp1251\nµs",
        "⠋⠙█▏" * 20,
        each_line(OUTPUTS["hyperfine.console.txt"], "\x1b[1;32m", "\x1b[m"),
        "\0\1\2\3" * 50 + "took 5 µs\n",
        "a plain line\n" * 10_000 + "took 5 µs\n",
    ],
    ids=["names another encoding", "progress bar", "colours", "control codes", "one late sign"],
)
def test_utf_8_that_hardly_looks_like_text_is_still_utf_8(text, caplog):
    assert decode_file(text.encode()) == text
    assert not caplog.records


@pytest.mark.parametrize("words", ["5 µs", "5 ± 1", "42 °C", "Größe", "café", "it’s “fast”"])
def test_a_few_signs_from_a_windows_editor_are_read(words):
    for text in [config(words), *(f"{text}{words}\n" for text in OUTPUTS.values())]:
        if text.replace(words, "").isascii():
            assert decode_file(text.encode("cp1252")) == text


@pytest.mark.parametrize("start", ["\x1b[1;32mok\x1b[m\n" * 30, "\b" * 200, "BM_sort/8 "])
def test_a_windows_file_that_starts_like_binary_data_keeps_its_signs(start):
    text = f"{start}took 5 µs\n"
    assert decode_file(text.encode("cp1252")) == text


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("тест", "cp1251"),
        ("Скорость декодирования", "cp1251"),
        ("5 µs", "cp850"),
        ("Größe", "cp850"),
        ("für Geräte", "cp850"),
    ],
)
def test_a_code_page_is_never_guessed_in_silence(words, encoding, caplog):
    decode_file(config(words).encode(encoding))
    assert "save the file as UTF-8" in caplog.text


def test_text_after_binary_data_is_kept():
    assert decode_file(bytes(range(256)) + b"\ntook 5 ms\n").endswith("\ntook 5 ms\n")


@pytest.mark.parametrize(
    ("encoding", "signs"), [("utf-8", "µ±…σ✅█é解т\xa0°→🚀"), ("cp1252", "µ±…é\xa0°×²")]
)
def test_signs_anywhere_in_a_file_are_read(encoding, signs):
    random = Random(encoding)
    texts = [text for text in OUTPUTS.values() if text.isascii()] + [config("a")] * 5
    for text in random.choices(texts, k=300):
        for sign in random.choices(signs, k=random.randint(1, 4)):
            at = random.randrange(len(text))
            text = text[:at] + sign + text[at:]
        assert decode_file(text.encode(encoding)) == text
