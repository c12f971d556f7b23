"""`{name}` in a config's text.

Only a name between braces is one, so JSON and a shell's `${VAR}` pass through. `{{name}}` gives
the text `{name}`. What is filled in is never searched for placeholders itself.
"""

import re
from collections.abc import Mapping

from devbench.suite.fields import NAME

_PLACEHOLDER = re.compile(rf"\{{(\{{{NAME}\}})\}}|(?<!\$)\{{({NAME})\}}")


def names_in(text: str) -> list[str]:
    return [name for _, name in _PLACEHOLDER.findall(text) if name]


def fill(text: str, values: Mapping[str, str]) -> str:
    """A name that has no value is left for a later filling."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values.get(match[2], match[0]), text)
