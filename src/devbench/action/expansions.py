"""The inputs as the workflow writes them, which is how they are shown and stored.

GitHub fills in `${{ }}` before the action sees an input, and does not say what was secret. Holding
the input against the workflow's own text tells what each expression became.
"""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from devbench.action.inputs import Inputs
from devbench.github.workflow_files import WorkflowText
from devbench.system import masking

_EXPRESSION = re.compile(r"(\${{.*?}})", re.DOTALL)
_PUBLIC = re.compile(r"\${{\s*(matrix|strategy|runner|github|vars)\.[\w.-]+\s*}}")
_KEYLIKE = re.compile(r"(?=.*[A-Z\d])\w[\w+!@#%-]{7,}=*")


@dataclass(frozen=True)
class Expansion:
    """One input or variable, and the workflow's texts that GitHub could have made it from."""

    expanded: str
    candidates: list[str]

    @property
    def written(self) -> str | None:
        """The candidate that has the most in common with it. None if the workflow is elsewhere."""
        fitting = (one for one in self.candidates if _values(one, self.expanded) is not None)
        return max(fitting, key=lambda one: len(_EXPRESSION.sub("", one)), default=None)

    @property
    def words(self) -> list[str]:
        """`written`, split as a shell would split it, with each expression whole."""
        guarded = _EXPRESSION.sub(lambda it: f"\0{it[0].encode().hex()}\0", self.written or "")
        try:
            words = shlex.split(guarded)
        except ValueError:  # An expression's value closes a quote.
            words = guarded.split()
        return [re.sub(r"\0(\w*)\0", lambda it: bytes.fromhex(it[1]).decode(), w) for w in words]

    @property
    def is_public(self) -> bool:
        """Whether all of it is known to come from where GitHub allows no secret."""
        if (written := self.written) is None:
            return not self.expanded
        return all(map(_is_public, _EXPRESSION.findall(written)))

    @property
    def digest(self) -> str:
        """The same after a secret is rotated, and in a fork's run, which has none."""
        text = masking.masked(self.expanded)
        if (written := self.written) is not None:
            values = dict(_values(written, self.expanded) or ())
            text = _EXPRESSION.sub(
                lambda it: it[0] if _is_secret(it[0]) else values[it[0]], written
            )
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    def hide_secrets(self) -> None:
        for expression, value in self._filled(self.candidates):
            if _is_secret(expression):
                masking.hide([value])
                masking.hide(masking.words_of(value), certain=False)

    def hide_doubtful(self) -> None:
        """Hide what looks like a key, in text that came from who knows where."""
        values = [self.expanded]
        if (written := self.written) is not None:
            values = [value for it, value in self._filled([written]) if not _is_public(it)]
        words = (word for value in values for word in masking.words_of(value))
        settings = (re.sub(r"^[\w.-]+=(?=[^=])", "", word) for word in words)
        masking.hide(filter(_KEYLIKE.fullmatch, settings), certain=False)

    def _filled(self, texts: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Read from both ends, as it may be unclear where one of two values stops."""
        for text, backwards in product(texts, (False, True)):
            yield from _values(text, self.expanded, backwards=backwards) or ()


def expansion(inputs: Inputs, workflow: WorkflowText, name: str) -> Expansion:
    return Expansion(getattr(inputs, name), workflow.inputs.get(name.replace("_", "-"), []))


def filled_in(text: str, known: Iterable[Expansion]) -> str | None:
    """What GitHub would make of another text. None if it has an expression that is not known."""
    found = (_values(one.written, one.expanded) for one in known if one.written is not None)
    values = {expression: value for pairs in found for expression, value in pairs or ()}
    if not values.keys() >= set(_EXPRESSION.findall(text)):
        return None
    return _EXPRESSION.sub(lambda it: values[it[0]], text)


def hide_secrets(inputs: Inputs, workflow: WorkflowText) -> None:
    """From now on, mask each secret of the inputs, and of the variables that the workflow sets."""
    masking.hide_secrets(os.environ)
    for name, texts in workflow.variables.items():
        Expansion(os.environ.get(name, "").strip(), texts).hide_secrets()
    for name in Inputs.model_fields:
        expansion(inputs, workflow, name).hide_secrets()
    for name in ("build", "args"):
        masking.hide_in_command(getattr(inputs, name))
        expansion(inputs, workflow, name).hide_doubtful()


def _is_secret(expression: str) -> bool:
    return bool(re.search(r"\bsecrets\b", expression)) or masking.names_a_secret(expression)


def _is_public(expression: str) -> bool:
    return bool(_PUBLIC.fullmatch(expression)) and not _is_secret(expression)


def _values(written: str, expanded: str, backwards: bool = False) -> list[tuple[str, str]] | None:
    """Each expression with its value, which is the shortest that fits; None if none does."""
    step = -1 if backwards else 1
    pieces = _EXPRESSION.split(written)[::step]
    expressions = pieces[1::2]
    if not expressions:
        return [] if written == expanded else None
    first, *middle, last = (re.escape(piece[::step]) for piece in pieces[::2])
    pattern = "".join([first, *(f"(?>(.*?){piece})" for piece in middle), f"(.*){last}"])
    # An input arrives stripped, so an empty value at its end takes the space before it along.
    for before, after in product(range(len(pieces)), repeat=2):
        if found := re.fullmatch(pattern, " " * before + expanded[::step] + " " * after, re.DOTALL):
            return [
                (it, value[::step]) for it, value in zip(expressions, found.groups(), strict=True)
            ]
    return None
