"""Units: which ones convert into each other, and which way is better.

A unit that is not listed here compares only with its own spelling.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Better = Literal["lower", "higher"]

_SECONDS = {
    spelling: scale
    for scale, spellings in {
        1e-12: "ps picosecond picoseconds",
        1e-9: "ns nsec nanos nanosecond nanoseconds",
        1e-6: "us µs μs usec µsec μsec micros microsecond microseconds",
        1e-3: "ms msec millis millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "min minute minutes",
        3600.0: "h hour hours",
    }.items()
    for spelling in spellings.split()
}
_BYTES = {"B": 1.0, "byte": 1.0, "bytes": 1.0, "kB": 1e3} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("KMGT", start=1)
    for suffix, base in (("B", 1000.0), ("iB", 1024.0))
}
_BYTES |= {"kb": 1e3, "mb": 1e6, "gb": 1e9} | {
    prefix + word: 1000.0**power
    for power, prefix in enumerate(("kilo", "mega", "giga"), start=1)
    for word in ("byte", "bytes")
}
_PREFIXES = {"p": 1e-12, "n": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "m": 1e-3, "": 1.0, "k": 1e3}
_PREFIX_WORDS = {"micro": 1e-6, "milli": 1e-3, "": 1.0, "kilo": 1e3}


def _prefixed(symbol: str, word: str, size: float = 1.0) -> dict[str, float]:
    """List a unit's spellings under each prefix, such as `mJ`, `millijoule` and `millijoules`."""
    return {prefix + symbol: scale * size for prefix, scale in _PREFIXES.items()} | {
        prefix + word + plural: scale * size
        for prefix, scale in _PREFIX_WORDS.items()
        for plural in ("", "s")
    }


_KINDS = {
    "time": _SECONDS,
    "size": _BYTES,
    "energy": _prefixed("J", "joule") | _prefixed("Wh", "watt-hour", 3600),
    "power": _prefixed("W", "watt"),
    "charge": _prefixed("Ah", "amp-hour"),
}
_SYNONYMS = {
    **dict.fromkeys(("t", "tok", "toks", "token"), "tokens"),
    **dict.fromkeys(("op", "ops", "operation", "operations"), "op"),
    **dict.fromkeys(("it", "iters", "iteration", "iterations"), "iter"),
    "frame": "frames",
    "item": "items",
}
_RATES = {"fps": "frames/s", "qps": "queries/s", "rps": "requests/s", "tps": "tokens/s"}
_RATES |= {f"{prefix}flops": f"{prefix.upper()}FLOP/s" for prefix in ("m", "g", "t")}
_DRAINS = ("energy", "power", "charge")
_COSTS = ("time", "size", "instructions", "cycles", "allocs", "allocations", *_DRAINS)
_MISHAP = re.compile(r"err|fail|fault|miss|drop|jank|retr|timeout|stall|alloc|%|°", re.I)
"""More of these a second, or a joule, is not better. Nor is a battery's `%/h`, or `°C/min`."""


@dataclass(frozen=True)
class Unit:
    kind: str
    """One of `_KINDS`, such as `time`; an unknown spelling; or a quotient such as `size/time`."""
    scale: float
    """One of this unit in its kind's own: seconds, bytes, joules, watts, and quotients of them."""


@lru_cache(maxsize=1024)
def parse_unit(text: str) -> Unit:
    text = text.strip().removesuffix(".")
    above, slash, below = _RATES.get(text.lower(), text).replace(" per ", "/").rpartition("/")
    if not slash or above.count("/") > 2:
        return _simple(text)
    top, bottom = parse_unit(above), _simple(below)
    kind = f"{top.kind}/{bottom.kind}"
    # Joules a second are watts, and tokens a second a watt are tokens a joule.
    kind = "power" if kind == "energy/time" else kind.replace("/time/power", "/energy")
    return Unit(kind, top.scale / bottom.scale)


def _simple(text: str) -> Unit:
    text = text.strip().removesuffix(".")
    # A capital matters in a symbol (MB and Mb, MW and mW), but not in a word, nor in a time.
    lower = text.lower()
    is_word = len(text) > 3 or (len(text) > 1 and lower in _SYNONYMS)
    spelling = lower if is_word or lower in _SECONDS else text
    for kind, scales in _KINDS.items():
        if spelling in scales:
            return Unit(kind, scales[spelling])
    return Unit(_SYNONYMS.get(spelling, text), 1.0)


def factor(source: str, target: str) -> float | None:
    """What turns a value in `source` into one in `target`; None if their kinds differ."""
    old, new = parse_unit(source), parse_unit(target)
    return old.scale / new.scale if old.kind == new.kind else None


def direction(unit: str) -> Better | None:
    """Which way is better, where the unit alone tells: a cost is lower, a rate higher."""
    above, _, below = parse_unit(unit).kind.partition("/")
    if above in _DRAINS:
        return None if below in _DRAINS else "lower"
    if below == "time" or below in _DRAINS:
        return None if above == below or _MISHAP.search(above) else "higher"
    return "lower" if above in _COSTS else None
