"""The ways in which base, launched on the host, may run head's code, so that pairs show no change.

None is an error, as each set-up has its honest uses; but none earns a pass.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from devbench.payloads.cache import sha256_of
from devbench.payloads.collecting import Checkout
from devbench.payloads.libraries import linkage
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code, Reason
from devbench.suite import Variant

_SCRIPTS = {".py", ".sh", ".bash", ".js", ".mjs", ".ts", ".rb", ".pl", ".lua", ".jar", ".jl", ".r"}
_WORD = re.compile(r"[\w./+@-]+")
_MODULE = re.compile(r"(?:(?<!\S)-m|\bimport|\bfrom)\s+(\w+)")
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_MOST_SCRIPT_BYTES = 64 << 10
_SAME_FILES = (
    "Base and head have the same files, so both ran the same code. To compare a script or program "
    "that it starts, list that as a resource, or use base-dir."
)
_LINKED = (
    "Base loads head's {path}, by a path that is linked into it. Give the library a soname, and "
    "link with `-Wl,--enable-new-dtags`; or give a checkout of base as base-dir."
)
_LACKING = "Base's build lacks a library, so it loads head's {path}. Store base's build again."


def blind_spots(variant: Variant, base: LocalPayload, head: LocalPayload) -> Iterator[Reason]:
    checkout = Checkout(head.workdir)
    if base.payload.kind not in ("binary", "command"):
        return
    if base.originals is not None and base.workdir == head.workdir:
        yield Code.SHARED_CODE(
            text="base-dir is head's own checkout, so both sides ran the same code. "
            "Give it a checkout of base."
        )
        return
    yield from _heads_libraries(base, checkout)
    if base.originals is not None:
        yield from _heads_files(variant, base, head)
        return
    given = _given(variant, base)
    # Base is a copy that runs in head's folder, where every path but its payload's is head's.
    program = head.original(head.payload.program)
    named = [
        path
        for path in _named([*given, _script(base)], head.workdir)
        # A link out of the checkout, as a virtual environment's does, is not head's code.
        if checkout.holds(path.resolve()) and path != program
    ]
    if scripts := [path for path in named if _is_code(path)]:
        yield Code.SHARED_CODE(
            text=f"Both sides ran head's {os.path.relpath(scripts[0], head.workdir)}. "
            "To give base its own, list it under `resources` and pass it as `{name}`; "
            "or give a checkout of base as base-dir."
        )
    elif base.payload.digest == head.payload.digest and (named or _is_a_tool(head, checkout)):
        yield Code.SHARED_CODE(text=_SAME_FILES)


def named_paths(variant: Variant, local: LocalPayload) -> list[Path]:
    """List the files and folders that a side's args, env or own script name."""
    return _named([*_given(variant, local), _script(local)], local.workdir)


def named_code(variant: Variant, local: LocalPayload) -> list[Path]:
    return list(filter(_is_code, named_paths(variant, local)))


def _heads_files(variant: Variant, base: LocalPayload, head: LocalPayload) -> Iterator[Reason]:
    """Base runs in a checkout of its own. What still leads out of that, into head's?"""
    own = base.relocation.target if base.relocation else base.workdir
    theirs = base.relocation.source if base.relocation else head.workdir
    code = [path.resolve() for path in named_code(variant, base)]
    for path in code:
        if path.is_relative_to(theirs) and not path.is_relative_to(own):
            yield Code.SHARED_CODE(
                text=f"Base was given head's {path}. To give it its own, make the path relative."
            )
    used = [*map(base.original, base.payload.files), *named_paths(variant, base)]
    is_shared = base.payload.kind == "binary" and base.payload.digest == head.payload.digest
    if is_shared and not any(path.is_relative_to(own) for path in used):
        yield Code.SHARED_CODE(text=_SAME_FILES)


def _given(variant: Variant, local: LocalPayload) -> list[str]:
    """Its args and the values of its env, as that side gets them."""
    places = dict.fromkeys(variant.benchmark.resources, "")
    texts = [*variant.args(places), *variant.env(places).values()]
    return list(map(local.relocation.existing, texts)) if local.relocation else texts


def _is_a_tool(head: LocalPayload, checkout: Checkout) -> bool:
    """Tell whether nothing in the payload comes from the checkout, as with an interpreter."""
    return not any(checkout.holds(path.resolve()) for path in (head.originals or {}).values())


def _script(local: LocalPayload) -> str:
    """Return the program's text, less its comments, if it is a script."""
    if local.payload.kind != "binary":
        return ""
    with local.sources[local.payload.program].open("rb") as file:
        start = file.read(_MOST_SCRIPT_BYTES)
    return _COMMENT.sub("", start.decode(errors="replace")) if start.startswith(b"#!") else ""


def _named(texts: Iterable[str], workdir: Path) -> list[Path]:
    """List what exists of the paths and Python modules that these texts mention."""
    texts = list(texts)
    joined = " ".join(texts)
    modules = [name + end for name in _MODULE.findall(joined) for end in (".py", "/__init__.py")]
    # In `$(dirname $0)/run` and `"$PWD"/run`, what follows the expansion is most likely relative.
    tails = re.findall(r"(?:[)}\"]|\$\w+)/([\w./+@-]+)", joined)
    words = dict.fromkeys([*texts, *_WORD.findall(joined), *modules, *tails])
    paths = (Path(os.path.normpath(workdir / word)) for word in words if word.strip("./"))
    return [path for path in dict.fromkeys(paths) if os.path.exists(path)]  # noqa: PTH110


def _is_code(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        start = file.read(4)
    return path.suffix.lower() in _SCRIPTS or start.startswith((b"#!", b"\x7fELF", b"\xcf\xfa\xed"))


def _heads_libraries(base: LocalPayload, head: Checkout) -> Iterator[Reason]:
    """Follow the absolute paths that were linked into base's files."""
    for user in base.payload.code if base.payload.kind == "binary" else ():
        asked = linkage(base.sources[user])
        for name in asked.needed:
            forced, own = asked.forced or "/" in name, base.payload.files.get(Path(name).name)
            places = [Path(folder, name) for folder in asked.folders or ("",)]
            found = next((path for path in places if path.is_absolute() and path.is_file()), None)
            if not found or not head.holds(found) or (own and not forced):
                continue
            if not own or own.sha256 != sha256_of(found):
                yield Code.SHARED_CODE(text=(_LINKED if forced else _LACKING).format(path=found))
