"""`only`: narrows a run to some benchmarks, or to some cases as a report prints them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from devbench.results.model import DeviceInfo
from devbench.suite.loading import Suite
from devbench.system.errors import DevbenchError, suggestion

_SUGGESTED = 20


@dataclass(frozen=True)
class _Case:
    text: str
    benchmark: str
    params: dict[str, str]
    """Some or all of the matrix's values."""
    device: str | None

    def holds(self, benchmark: str, params: Mapping[str, str], device: DeviceInfo | None) -> bool:
        return (
            benchmark == self.benchmark
            and self.params.items() <= params.items()
            and (device is None or self.device is None or _is_named(device, self.device))
        )


class Only:
    """The cases that texts such as `llama` or `llama threads=4 on Pixel 8` name.

    With no text, it holds everything. A rank is passed over, as ranks are launched together.
    """

    def __init__(self, suite: Suite, texts: Sequence[str]) -> None:
        """Raises `DevbenchError` for a text that names nothing in the suite."""
        self._cases = [_parse(suite, text) for text in texts]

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
    names = filter(None, (device.alias, device.model, device.id))
    details = ("", f" ({device.id})", " (emulator)", f" ({device.id}, emulator)")
    return text.casefold() in {(name + more).casefold() for name in names for more in details}
