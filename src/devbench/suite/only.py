"""`only`: narrows a run to some benchmarks, cases or metrics, as a report prints them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches

from devbench.results.model import DeviceInfo, Result
from devbench.suite.loading import Suite
from devbench.system.errors import DevbenchError, suggestion

_SUGGESTED = 20
_A_TYPO = 0.8
"""A text that is this much like a benchmark's name was meant to be it."""


@dataclass(frozen=True)
class _Case:
    text: str
    benchmark: str | None
    """None for a metric of whichever benchmark reports it."""
    params: dict[str, str]
    """Some or all of the matrix's values."""
    device: str | None
    metric: str | None = None

    def holds(self, benchmark: str, params: Mapping[str, str], device: DeviceInfo | None) -> bool:
        return (
            self.benchmark in (None, benchmark)
            and self.params.items() <= params.items()
            and (device is None or self.device is None or _is_named(device, self.device))
        )


class Only:
    """What texts such as `llama`, `tg32` or `tg32 of llama threads=4 on Pixel 8` name.

    With no text, it holds everything. A rank is passed over, as ranks are launched together.
    """

    def __init__(self, suite: Suite, texts: Sequence[str], *, bare_metrics: bool = True) -> None:
        """Raises `DevbenchError` for a text that can name nothing in the suite.

        Only a launch tells a benchmark's metrics. So with `bare_metrics`, a text that is nothing
        else is taken for one.
        """
        self._cases = [_parse_any(suite, text, bare_metrics=bare_metrics) for text in texts]

    def metrics(
        self, benchmark: str, params: Mapping[str, str], device: DeviceInfo
    ) -> frozenset[str]:
        """Those that are wanted of this case; none stands for all."""
        names = {one.metric for one in self._cases if one.holds(benchmark, params, device)}
        return frozenset() if None in names else frozenset(filter(None, names))

    def unmatched(self, results: Sequence[Result]) -> list[str]:
        """The texts whose metric no result has, though each of their cases gave its numbers."""

        def may_have(result: Result, name: str | None) -> bool:
            names = {one.name for one in result.metrics} | {one.name for one in result.outputs}
            return name in names or result.has_failures or not result.measurements

        return [
            case.text
            for case in self._cases
            if case.metric
            and (own := [it for it in results if case.holds(it.benchmark, it.params, it.device)])
            and not any(may_have(result, case.metric) for result in own)
        ]

    def holds(
        self, benchmark: str, params: Mapping[str, str], device: DeviceInfo | None = None
    ) -> bool:
        """Whether this variant is wanted on this device; or, with none given, on any."""
        return not self._cases or any(case.holds(benchmark, params, device) for case in self._cases)

    def check_devices(self, cases: Iterable[tuple[str, Mapping[str, str], DeviceInfo]]) -> None:
        """Raise if a text names a device on which none of its variants would run."""
        found = list(cases)
        for wanted in self._cases:
            own = [device for name, params, device in found if wanted.holds(name, params, None)]
            if own and wanted.device and not any(_is_named(one, wanted.device) for one in own):
                names = ", ".join(dict.fromkeys(device.label for device in own))
                raise DevbenchError(
                    f"--only: {wanted.text!r} names a device that it does not run on here. "
                    f"It runs on {names}: name one of those, or none."
                )


def is_wanted(names: Collection[str], metric: str, operator_of: str | None = None) -> bool:
    """With a metric come its operators, and what it may be a statistic of: `t` with `t p99`."""
    return not names or any(
        name in (metric, operator_of) or name.startswith(f"{metric} ") for name in names
    )


def _parse_any(suite: Suite, text: str, *, bare_metrics: bool) -> _Case:
    try:
        return _parse(suite, text)
    except DevbenchError:
        for of in re.finditer("(?= of )", text):
            with suppress(DevbenchError):
                case = _parse(suite, text[of.end() :].removeprefix(" of "))
                return replace(case, text=text, metric=text[: of.start()].strip())
        if bare_metrics and text.strip() and not _is_a_misspelt_case(suite, text):
            return _Case(text, None, {}, None, text.strip())
        raise


def _is_a_misspelt_case(suite: Suite, text: str) -> bool:
    names = list(suite.config.benchmarks)
    start, *rest = re.split(r" \S+=| on ", text)
    return bool((rest or len(names) > 1) and get_close_matches(start, names, cutoff=_A_TYPO))


def _parse(suite: Suite, text: str) -> _Case:
    benchmarks = suite.config.benchmarks
    name = text if text in benchmarks else _longest_start(text.strip(), benchmarks)
    if name is None:
        hint = suggestion(re.split(r" \S+=| on ", text)[0], benchmarks, "benchmarks")
        raise DevbenchError(f"--only: there is no benchmark named {text!r}. {hint}")
    benchmark = benchmarks[name]
    words = {f"{k}={v}": (k, v) for k, values in benchmark.matrix.items() for v in values}
    rest = text.strip().removeprefix(name.strip()).lstrip()
    params: dict[str, str] = {}
    while (word := _longest_start(rest, words)) and words[word][0] not in params:
        params.update([words[word]])
        rest = rest.removeprefix(word).lstrip()
    ending = re.fullmatch(r"(?:rank \d+\s*)?(?:on (.+))?", rest)
    if not ending:
        hint = suggestion(rest.split()[0], list(words)[:_SUGGESTED], "matrix values")
        raise DevbenchError(f"--only: {name} has no case with {rest!r}. {hint}")
    if not any(params.items() <= one.items() for one in benchmark.combinations()):
        raise DevbenchError(f"--only: the matrix excludes {text!r}. Name another case.")
    return _Case(text, name, params, ending[1])


def _longest_start(text: str, candidates: Iterable[str]) -> str | None:
    """The longest candidate that is the text's first words. Names and values may hold spaces."""
    text += " "
    return max((one for one in candidates if text.startswith(f"{one} ")), key=len, default=None)


def _is_named(device: DeviceInfo, text: str) -> bool:
    """A report calls it by its alias or model, with its id or `emulator` in brackets if needed."""
    text = re.sub(r" \(\d+ phones\)$", "", text)
    names = filter(None, (device.alias, device.model, device.id))
    details = ("", f" ({device.id})", " (emulator)", f" ({device.id}, emulator)")
    return text.casefold() in {(name + more).casefold() for name in names for more in details}
