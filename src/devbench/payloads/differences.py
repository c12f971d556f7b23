"""What differs between base and head: which files, resources, args and env."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher

from devbench.results.invocation import Invocation
from devbench.results.payload import LocalPayload, Payload
from devbench.results.reasons import Code, Reason
from devbench.system.masking import masked

_MOST_NAMES = 50
_MOST_CHARACTERS = 80


@dataclass(frozen=True)
class Difference:
    """How one variant's two sides differ. Everything is by its name in the payload."""

    files: tuple[str, ...] = ()
    """The program and libraries."""
    resources: tuple[str, ...] = ()
    args: tuple[tuple[str, str], ...] = ()
    """Each edit, as base's words and head's."""
    env: tuple[str, ...] = ()
    """Names only: a value may be long, or private."""


def difference(
    base: Payload, head: Payload, own: Invocation | None, heads: Invocation | None
) -> Difference:
    """Compare base's payload and invocation with head's. An unknown invocation is the same."""
    files = [
        path.partition("/")[0]
        for path in {**head.code, **base.code}
        if _sha256(base, path) != _sha256(head, path)
    ]
    resources = [top for top in head.resources.values() if _differs(base, head, top)]
    resources += [
        top
        for name, top in base.resources.items()
        if name not in head.resources and _differs(head, base, top)
    ]
    args: list[tuple[str, str]] = []
    env: list[str] = []
    if own and heads:
        # A resource is told by its place in base's payload, so that a new name for it is no edit.
        places = head.resources | base.resources
        args = _edits(own.args(places), heads.args(places))
        before, after = own.env(places), heads.env(places)
        env = [name for name in after | before if before.get(name) != after.get(name)]
    return Difference(_unique(files), _unique(resources), tuple(args), tuple(env))


def runners_files(base: Payload, head: LocalPayload) -> list[Reason]:
    """Name the files from outside the checkout that are not those that base had."""
    return [
        Code.RUNNERS_FILE_DIFFERS(path=str(original))
        for top, original in head.foreign.items()
        if base.under(_counterpart(base, head.payload, top)) and _differs(base, head.payload, top)
    ]


def what_differs(differences: Iterable[Difference]) -> list[Reason]:
    """Gather the differences of all variants in one reason; none if there are none."""
    each = list(differences)

    def gathered(kind: str) -> list[object]:
        items = dict.fromkeys(item for one in each for item in getattr(one, kind))
        return list(items)[:_MOST_NAMES]

    files, resources, args, env = map(gathered, ("files", "resources", "args", "env"))
    differ = Code.SIDES_DIFFER(files=files, resources=resources, args=args, env=env)
    return [differ] if any(differ.facts.values()) else []


def _unique(names: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names))


def _sha256(payload: Payload, path: str) -> str | None:
    return payload.files[path].sha256 if path in payload.files else None


def _counterpart(other: Payload, own: Payload, top: str) -> str:
    """Return what has the same part in the other payload: its program, or its like resource."""
    if top == own.program:
        return other.program
    names = (name for name, path in own.resources.items() if path == top)
    return next((other.resources[name] for name in names if name in other.resources), top)


def _differs(other: Payload, own: Payload, top: str) -> bool:
    def contents(payload: Payload, top: str) -> dict[str, str]:
        return {path.removeprefix(top): file.sha256 for path, file in payload.under(top).items()}

    return contents(own, top) != contents(other, _counterpart(other, own, top))


def _edits(before: tuple[str, ...], after: tuple[str, ...]) -> list[tuple[str, str]]:
    """A value that changed is shown with its option: `-t 4` and `-t 8`."""
    edits = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            option = kind == "replace" and start > 0 and before[start - 1].startswith("-")
            old, new = before[start - option : end], after[new_start - option : new_end]
            edits.append((_shown(old), _shown(new)))
    return edits


def _shown(words: tuple[str, ...]) -> str:
    text = shlex.join(map(masked, words))
    return text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…"
