"""Rewrites a launch's args so that the tool's own filter runs only some of its entries."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence

_MAX_LENGTH = 20_000
"""Of all entries together: a phone's shell and `std::regex` both have limits."""

_SPECIAL = re.compile(r"[.\[\\()*+?{|^$]")
_GO_FLAG = re.compile(r"(--?(?:test\.)?bench)(=.*)?", re.DOTALL)
_PYTEST_WORD = re.compile(r"[\w:+\-.\[\]]+")
_ANDROIDX_SELECTIONS = ("class", "package", "testFile")
_RUST_OPTION_WITH_VALUE = re.compile(
    r"-[bcsZ]|--(?:(?:save-|load-)?baseline|baseline-lenient|colou?r|[\w-]+-(?:level|time|size)"
    r"|(?:output-)?format|logfile|noise-threshold|nresamples|plotting-backend|skip|test-threads)"
)


def narrowed(reader: str, args: Sequence[str], entries: Sequence[str]) -> tuple[str, ...] | None:
    """Return the args that launch just `entries`, of those that a launch with `args` reported.

    None if the tool has no filter or it cannot be used safely, as where several readers share the
    output. A filter that cannot be exact takes in a few more of the entries that `args` launch.
    """
    narrow = _FILTERS.get(reader)
    if not narrow or not entries or sum(map(len, entries)) > _MAX_LENGTH:
        return None
    if not all(entry.isprintable() and "\ufffd" not in entry for entry in entries):
        return None
    result = narrow(list(args), list(dict.fromkeys(entries)))
    return None if result is None else tuple(result)


def _any_of(names: Iterable[str]) -> str:
    """Write an alternation for POSIX, Go, Java and Rust alike. POSIX refuses a needless escape."""
    return "(" + "|".join(_SPECIAL.sub(r"\\\g<0>", name) for name in names) + ")"


def _take(args: list[str], options: Collection[str]) -> list[str]:
    """Remove each `OPTION VALUE` and `OPTION=VALUE` from `args`, and return the values."""
    kept, values = [], []
    words = iter(args)
    for word in words:
        option, equals, value = word.partition("=")
        if option in options:
            values.append(value if equals else next(words, ""))
        else:
            kept.append(word)
    args[:] = kept
    return values


def _google_benchmark(args: list[str], entries: list[str]) -> list[str]:
    # The flag outranks BENCHMARK_FILTER in the environment.
    _take(args, ["--benchmark_filter"])
    return [*args, f"--benchmark_filter=^{_any_of(entries)}$"]


def _go(args: list[str], entries: list[str]) -> list[str] | None:
    # Go splits the pattern at each `|`, and then at each `/` into one for each level of a name.
    pattern = "|".join(
        "/".join(f"^{_any_of([level])}$" for level in entry.split("/")) for entry in entries
    )
    for index, word in reversed(list(enumerate(args))):
        if flag := _GO_FLAG.fullmatch(word):
            return [*args[:index], f"{flag[1]}={pattern}", *args[index + (1 if flag[2] else 2) :]]
    return None


def _androidx(args: list[str], entries: list[str]) -> list[str] | None:
    if any(entry.count("#") != 1 or entry.count("]") > 1 for entry in entries):
        return None
    kept, listed = [], ""
    while args:
        if args[0] == "-e" and args[1:2] and args[1] in _ANDROIDX_SELECTIONS:
            listed += "".join(f",{value}," for value in args[2:3])
            del args[:3]
        else:
            kept.append(args.pop(0))
    tests = []
    for entry in entries:
        # A microbenchmark's JSON calls `testSort` just `sort`. A name that no test has is ignored.
        class_name, _, method = entry.partition("#")
        spellings = [entry, f"{class_name}#test{method[:1].upper()}{method[1:]}"]
        tests += [test for test in spellings if f",{test}," in listed] or spellings
    return [*kept, "-e", "class", ",".join(tests)]


def _jmh(args: list[str], entries: list[str]) -> list[str] | None:
    # Patterns to include add up, so exclude all the rest. The table leaves out shared packages.
    return None if "--" in args else [*args, "-e", rf"^(?!(.*\.)?{_any_of(entries)}$)"]


def _pytest(args: list[str], entries: list[str]) -> list[str] | None:
    own = _take(args, ["-k"])[-1:]
    if "--" in args or any(re.match(r"-[a-z]*k", word) for word in args):
        return None
    tests = []
    for entry in entries:
        # `-k` looks for each word within the names of a test, its class and its file.
        name, bracket, parameters = entry.partition("[")
        words = name.rpartition("/")[2].split("::")
        if _PYTEST_WORD.fullmatch(parameters):
            words[-1] += bracket + parameters
        if not all(map(_PYTEST_WORD.fullmatch, words)):
            return None
        tests.append(" and ".join(words))
    conditions = [*filter(str.strip, own), " or ".join(tests)]
    return [*args, "-k", " and ".join(f"({condition})" for condition in conditions)]


def _criterion(args: list[str], entries: list[str]) -> list[str]:
    return [*_options_only(args), f"^{_any_of(entries)}$"]


def _libtest(args: list[str], entries: list[str]) -> list[str]:
    # Criterion can print libtest's lines, but takes only one pattern.
    if any(word.startswith("--output-format") for word in args):
        return _criterion(args, entries)
    return [*_options_only(args), "--exact", *entries]


def _options_only(args: list[str]) -> list[str]:
    """A Rust benchmark's args without its filters: the words that are no option or its value."""
    # Before a `--` stand the words of `cargo bench`.
    start = args.index("--") + 1 if "--" in args else int(args[:1] == ["bench"])
    kept = args[:start]
    for word in args[start:]:
        is_value = kept and _RUST_OPTION_WITH_VALUE.fullmatch(kept[-1])
        kept += [word] if is_value or (word.startswith("-") and word != "--exact") else []
    return kept


_FILTERS: dict[str, Callable[[list[str], list[str]], list[str] | None]] = {
    "google-benchmark": _google_benchmark,
    "go": _go,
    "criterion": _criterion,
    "libtest": _libtest,
    "androidx": _androidx,
    "jmh": _jmh,
    "pytest-benchmark": _pytest,
}
