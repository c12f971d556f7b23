"""Files as people save them give what clean ones give, or say why not."""

import contextlib
import re

import pytest

from devbench.readers import UnusableOutputError
from devbench.readers.numbers import number
from devbench.system.textfile import decode_file
from tests.readers.examples import OUTPUTS, PREFIXES, each_line, headlines, line, read, samples

NOISE = "[warn] cannot open {cache}: 2 of 3 tries"
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CRLF through two terminals": lambda text: text.replace("\n", "\r\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": lambda text: text.encode("utf-16-be"),
    "a stray byte": lambda text: b"loaded caf\xe9.png\n" + text.encode(),
    "colours": lambda text: each_line(text, "\x1b[0;32m", "\x1b[m").encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
    "copied from a web page": lambda text: text.replace(" ", "\u00a0").encode(),
    "trailing commas": lambda text: re.sub(r'(?<=[\d"])(?=}$|\n *[}\]])', ",", text).encode(),
    "indented": lambda text: each_line(text, "    ").encode(),
    "log around": lambda text: f"{NOISE}\n$ run {{\n\xff\n{text}{NOISE}\n".encode(),
} | {
    name: lambda text, prefix=prefix: each_line(text, prefix).encode()
    for name, prefix in PREFIXES.items()
}


@pytest.mark.parametrize("how", SAVED)
def test_the_way_of_saving_makes_no_difference(how):
    for name, text in OUTPUTS.items():
        if how == "UTF-16 with no BOM":
            # Signs that draw boxes hide the byte order.
            text = re.sub("[\u2500-\u257f]", lambda box: "|" if box[0] == "│" else "-", text)
        clean, saved = read(text), read(decode_file(SAVED[how](text)))
        assert (saved.series, saved.errors) == (clean.series, clean.errors), name


@pytest.mark.parametrize("name", [name for name in OUTPUTS if name.endswith(".json")])
def test_log_lines_in_the_midst_of_json_are_passed_over(name):
    text = OUTPUTS[name].replace("\n", f"\n{NOISE}\n")
    assert samples(read(text)) == samples(read(OUTPUTS[name]))


def test_a_message_on_the_line_that_a_record_left_open_is_passed_over():
    text = OUTPUTS["llama-bench.json"].replace("  },\n", f"  }}{NOISE}\n{line('mine', 1)},\n")
    assert samples(read(text)) == {"mine": [[1]]} | samples(read(OUTPUTS["llama-bench.json"]))


def test_a_record_that_a_message_broke_into_is_not_read_without_that_line():
    text = OUTPUTS["google-benchmark.json"].replace('"skipped": true', f'"skipped": tr{NOISE}')
    reading = read(text)
    assert list(headlines(reading)) == ["BM_Copy/64"]
    assert "cut off or interrupted" in reading.notes[0]


def test_an_unclosed_list_does_not_swallow_the_next_run():
    text = OUTPUTS["llama-bench.json"]
    assert samples(read(text.removesuffix("]\n") + text)) == samples(read(text * 2))


def test_a_cut_off_json_line_is_left_out_and_noted():
    reading = read(line("a", 10) + '{"metric": "a", "value": 1\n' + line("a", 12))
    assert samples(reading) == {"a": [[10, 12]]}
    assert reading.notes == [
        "The JSON that starts on line 2 is cut off or interrupted, and was left out."
    ]


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_file_cut_within_a_number_never_gives_what_is_left_of_it(name):
    text = OUTPUTS[name]
    whole = {value for runs in samples(read(text)).values() for run in runs for value in run}
    # These are whole numbers, of entries whose failure is told only on a later line.
    late = {"hyperfine.console.txt": {1.0}, "hyperfine.2.console.txt": {0.5}, "xctest.txt": {1e-6}}
    whole |= late.get(name, set())
    for digit in re.finditer(r"\d(?=[\d.])", text):
        with contextlib.suppress(UnusableOutputError):
            if reading := read(text[: digit.end()]):
                values = {v for _, _, runs in headlines(reading).values() for r in runs for v in r}
                assert values <= whole, text[: digit.end()]


@pytest.mark.parametrize(
    "name",
    ["go.txt", "google-benchmark.console.txt", "llama-bench.md", "onnxruntime.txt", "xctest.txt"],
)
def test_decimal_commas_in_text_are_read(name):
    text = re.sub(r"(?<=\d)\.(?=\d)", ",", OUTPUTS[name])
    assert read(text).series == read(OUTPUTS[name]).series


def test_decimal_commas_in_json_are_refused():
    with pytest.raises(UnusableOutputError, match=r"line 2 has a decimal comma, in 41,2.*LC_ALL=C"):
        read(line("a", 41) + '{"metric": "a", "value": 41,2}')


def test_a_spreadsheets_csv_is_read():
    text = OUTPUTS["llama-bench.csv"].replace(",", ";").replace('"', "").replace(".0", ",0")
    assert read(text) == read(OUTPUTS["llama-bench.csv"])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        ("1,5e+06", 1.5e6),
        ("1.234,5", 1234.5),
        ("1,234.5", 1234.5),
        ("27,655,627", 27655627),
        ("27.655.627", 27655627),
        ("1\u202f234,5", 1234.5),
        ("−3", -3),
    ],
)
def test_numbers_of_any_locale(text, value):
    assert number(text) == value


def test_a_line_that_only_resembles_logcat_is_left_whole():
    assert list(samples(read("Benchmark Time CPU Iterations\nI/O 5 ns 5 ns 9 note: x\n"))) == [
        "I/O",
        "I/O cpu_time",
    ]


def test_files_that_were_joined_with_their_boms_and_line_ends_are_read_whole():
    text = "".join(f"\ufeffBenchmarkA-8 10 {n} ns/op{end}" for n, end in [(1, "\r"), (2, "\r\n")])
    assert samples(read(text)) == {"BenchmarkA-8": [[1, 2]]}


@pytest.mark.parametrize("junk", [b"\xff\xfe\x01", b"a\0" * 300, bytes(range(256))])
def test_output_that_starts_with_binary_data_keeps_its_json_line(junk):
    output = junk + b"\n" + line("a", 5, "µs").encode()
    assert samples(read(output.decode(errors="replace"))) == {"a": [[5]]}
