"""From a symbol to a name that is short enough to read, and the same in base and head."""

import re
from contextlib import suppress
from functools import cache

import pycxxfilt

LONGEST = 160
_LONGEST_ARGUMENTS = 24
"""A template's arguments stay if they are this short: `gemm<float>` is not `gemm<int>`."""
_LONGEST_SYMBOL = 4096

_NOT_MANGLED = re.compile(r"\$[0-9a-f]{32}$|@.*")
"""Suffixes that no demangler knows: control-flow integrity's hash, and a symbol's version."""
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}\b.*")
_RUST_ESCAPE = re.compile(r"(?:\b_)?\$(?:u([0-9a-f]{2})|(LT|GT|LP|RP|RF|BP|C))\$")
_RUST_SIGNS = dict(zip(["LT", "GT", "LP", "RP", "RF", "BP", "C"], "<>()&*,", strict=True))
_BUILD_MARKS = re.compile(
    r" \[clone [^\]]*\]| \(\.[\w.]+\)$|\[abi:\w+\]|\(anonymous namespace\)::|^\[linker\]|@.*plt$"
    r"|@@?[A-Z][\w.]*$|(?<=std::)__(?:1|ndk1|cxx11)::"
    r"|(?:\.(?:constprop|isra|part|llvm|lto_priv|__uniq)\.\d+|\.cold(?:\.\d+)?)+$"
)
"""What compilers and linkers add, which differs from build to build or says nothing."""
_LAMBDA = re.compile(r"'lambda\d*'|\$_\d+")
_TOKEN = re.compile(r"\boperator(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?| (?=[a-zA-Z]))|->|.", re.DOTALL)
_QUALIFIERS = re.compile(r"\)(?: (?:const|volatile|&&?))+")
_CLOSERS = {"(": ")", "<": ">"}


def demangled(symbol: str) -> str:
    """Return the C++ or Rust name that a symbol stands for, or else the symbol."""
    name = symbol
    if symbol.startswith(("_Z", "_R")) and len(symbol) <= _LONGEST_SYMBOL:
        with suppress(ValueError):
            name = pycxxfilt.demangle(_NOT_MANGLED.sub("", symbol)) or symbol
    if _RUST_HASH.search(name):
        # Rust's older scheme poses as C++, with escapes for what C++ has no place for.
        name = _RUST_HASH.sub("", name).replace("..", "::")
        return _RUST_ESCAPE.sub(lambda m: _RUST_SIGNS.get(m[2]) or chr(int(m[1], 16)), name)
    return name


@cache
def short_name(symbol: str) -> str:
    """Return a function's name without its return type, its parameters and long template lists.

    So overloads share a name, and a function keeps its own when its parameters change.
    """
    name = _BUILD_MARKS.sub("", demangled(symbol)[:_LONGEST_SYMBOL])
    name = _QUALIFIERS.sub(")", _LAMBDA.sub("lambda", name))
    name = _without_signature(name) or symbol
    return name if len(name) <= LONGEST else f"…{name[1 - LONGEST :]}"


def _without_signature(name: str) -> str:
    kept: list[str] = []
    group: list[str] = []
    awaited: list[str] = []
    for token in _TOKEN.findall(name):
        if token in _CLOSERS:
            awaited.append(_CLOSERS[token])
        if not awaited:
            # In a signature, all before the last space is the return type.
            is_return_type = token == " " and name.endswith(")") and "" not in kept
            kept = [] if is_return_type else [*kept, token]
            continue
        group.append(token)
        if token == awaited[-1]:
            awaited.pop()
        if not awaited:
            kept.append(_abridged("".join(group), is_first=not kept or kept[-1] == "."))
            group = []
    return "".join([*kept, *group]).strip()


def _abridged(group: str, *, is_first: bool) -> str:
    """A group that starts a name is a type: Go's `pkg.(*T).Method`, Rust's `<T as Trait>::f`."""
    if is_first:
        return group
    if group.startswith("("):
        return ""
    return group if len(group) <= _LONGEST_ARGUMENTS + 2 else "<…>"
