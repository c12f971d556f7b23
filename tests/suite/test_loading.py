import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.suite import expand, load_suite
from devbench.system.errors import DevbenchError

CONFIG = """\
threshold: 2.5%
budget: 1h30m
benchmarks:
  llama:
    binary: build/llama-bench
    args: -m {model} -t {threads} --prompt 'två ord'
    resources: {model: models/tiny.gguf}
    matrix: {threads: [1, 4]}
"""


@pytest.fixture
def load(project):
    def load(data):
        path = project.root / "devbench.yml"
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_suite(path.relative_to(project.root))

    return load


def test_a_config_gives_its_values(load):
    config = load(CONFIG).config
    assert (config.threshold, config.budget) == (0.025, 5400)
    assert config.benchmarks["llama"].args == (
        "-m",
        "{model}",
        "-t",
        "{threads}",
        "--prompt",
        "två ord",
    )


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.replace("\n", "\r\n").encode(),
        CONFIG.replace("\n", "\r").encode(),
        CONFIG.encode("utf-8-sig"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
        CONFIG.encode("utf-16-le"),
        "# 5 µs ± 1\n".encode("cp1252") + CONFIG.encode(),
        f"---\n# A comment\n\n{CONFIG.rstrip()}".encode(),
        f"{CONFIG}    env:\n".encode(),
    ],
    ids=["crlf", "cr", "bom", "utf-16", "utf-16 with no bom", "stray bytes", "header", "empty key"],
)
def test_a_config_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved).config == load(CONFIG).config


def test_a_choice_is_taken_in_any_letter_case(load):
    keys = "profile: Always, counters: [Energy], cpus: BIG, metrics: {m: {better: Lower}}"
    text = f"ios-tool: IDB\nbenchmarks: {{a: {{binary: a, {keys}}}}}"
    assert load(text).config == load(text.lower()).config


def test_values_stay_as_they_were_typed(load):
    suite = load(
        "benchmarks: {a: {binary: a, devices: 0123, matrix: {v: [1.10, 010, no, True, 1e3]}}}"
    )
    assert [variant.params["v"] for variant in expand(suite)] == [
        "1.10",
        "010",
        "no",
        "True",
        "1e3",
    ]
    assert suite.config.benchmarks["a"].devices == ("0123",)


def test_benchmarks_may_share_keys_through_an_anchor(load):
    suite = load("benchmarks:\n  a: &a {binary: a, retries: 5}\n  b: {binary: b, <<: *a}\n")
    assert (suite.config.benchmarks["b"].binary, suite.config.benchmarks["b"].retries) == ("b", 5)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("timout: 5m", "benchmarks.llama.timout: unknown key. Did you mean 'timeout'?"),
        ("test_apk: a", "Did you mean 'test-apk'?"),
        ("budget: 5m", "budget: this key belongs at the top level."),
        ("metrics: {a: {treshold: 1%}}", "a.treshold: unknown key. Did you mean 'threshold'?"),
        ("metrics: {a: {at-most: 2MB}}", "The worst value allowed is `limit`."),
        ("timeout: 10", "timeout: '10' is not a duration with its unit, such as 30s"),
        ("timeout: 0s", "must be more than zero"),
        ("threshold: 0.05", "'0.05' is not a percentage above zero, such as 3%"),
        ("threshold: 2,5%", "write a decimal point, not a comma"),
        ("retries: many", "retries: must be a whole number"),
        ("env: {A-B: 1}", "'A-B' is not a name for a variable"),
        ("env: {MODEL: {model}}", "YAML reads {model} as a mapping: put it in quotes"),
        (
            "env: {A: '{modle}'}",
            "{modle} is not a resource or a matrix value. Did you mean 'model'?",
        ),
        ("metrics: {a: {regex: '(', unit: ms}}", "regex: is not a regular expression"),
        ("metrics: {a: {regex: 'took'}}", "needs a group around the number"),
        ("metrics: {a: {better: faster}}", "better: must be 'lower' or 'higher'"),
        ("cpus: little", "must be cluster, big, or core numbers"),
        ("activity: .Main", "activity: goes with apk, not with binary"),
        ("results: ../out.json", "must be relative to the program's folder"),
        ("binary: other", "'binary' is on line 5 too"),
        ("libraries: [*.so]", "starts with * in quotes"),
        ("\ttimeout: 5m", "Indent with spaces, not tabs."),
        ("timeout:\xa05m", "has a no-break space"),
        ("\xa0\xa0timeout: 5m", "has a no-break space"),
        ("results: a\xa0b", "has a no-break space"),
        ("env: {A: }", 'for an empty one, write ""'),
        ("```", "Remove any ``` lines"),
    ],
)
def test_a_mistake_is_named_with_its_file_line_key_and_fix(load, line, message):
    with pytest.raises(DevbenchError) as error:
        load(f"{CONFIG}    {line}\n")
    assert str(error.value).startswith("devbench.yml:9: ")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "devbench.yml:1: benchmarks: is needed, but missing."),
        ("- a\n", "needs `key: value` entries"),
        ("benchmark: {}\n", "Did you mean 'benchmarks'?"),
        (
            "benchmarks:\n  a: {args: x}\n",
            ":2: benchmarks.a: needs exactly one of binary, apk and app",
        ),
        ('benchmarks: {a: {binary: a, args: "it\'s"}}', "unclosed quote"),
        ("benchmarks: {a: {binary: a, matrix: {t: [1, 1]}}}", "lists a value twice"),
        ("benchmarks: {a: {binary: a, matrix: {t: []}}}", "is empty"),
        ("benchmarks: {a: {binary: a, resources: {m: 'https://a/b'}}}", "needs the file's hash"),
        ("benchmarks: {a: {binary: a, matrix: {t: 1, exclude: [{t: 2}]}}}", "has no value '2'"),
        ("benchmarks: {a: {binary: a, matrix: {t: 1, exclude: [{u: 1}]}}}", "has no such name"),
        ("benchmarks: {a: {binary: a, matrix: {t: 1, exclude: [{t: 1}]}}}", "leaves nothing"),
        ("benchmarks: &a {a: *a}", "nested 20 deep. Look for an anchor"),
        ("a: " + "[" * 5000, "nested 20 deep. Look for brackets that are not closed"),
        ("a: [" + "1," * 400_000 + "]", "may have 100,000 values. Split it"),
        ("a: [&a " + "x" * 20_000 + ", *a" * 900 + "]", "anchors may expand to 16 MiB"),
        ("#" * (1 << 20) + "\n", "over 1 MiB"),
        (bytes(range(256)), "Save it as plain text"),
    ],
    ids=itertools.count(),
)
def test_a_file_that_is_no_suite_is_refused(load, text, message):
    with pytest.raises(DevbenchError) as error:
        load(text)
    assert message in str(error.value)


def test_anchors_that_expand_hugely_are_refused(load):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(DevbenchError, match="100,000 values"):
        load("\n".join(["a0: &a0 x", *levels]))


@given(
    st.integers(0, len(CONFIG)),
    st.integers(0, 9),
    st.text("\n\t :-[]{}&*!|>'\"%#,?<a1\0", max_size=6),
)
def test_any_edit_gives_a_suite_or_a_message(tmp_path_factory, at, cut, typed):
    path = tmp_path_factory.mktemp("edit") / "devbench.yml"
    path.write_text(CONFIG[:at] + typed + CONFIG[at + cut :])
    try:
        outcome = str(load_suite(path).origin.file)
    except DevbenchError as error:
        outcome = str(error)
    assert outcome.startswith(str(path))
