"""An invocation: the arguments and environment of a benchmark, as a build stores them."""

import re
from collections.abc import Mapping

from pydantic import Field

from devbench.results.stored import Stored

_FIELD = re.compile(r"\{(\{)|\}(\})|\{([^{}]+)\}")


class Invocation(Stored):
    """Matrix values are filled in. `{name}` is a resource's path, and other braces are doubled."""

    arguments: list[str] = Field(default_factory=list)
    variables: dict[str, str] = Field(default_factory=dict)

    def args(self, resources: Mapping[str, str]) -> tuple[str, ...]:
        """Return the arguments of a launch, given each resource's path on the device by name."""
        return tuple(_filled(argument, resources) for argument in self.arguments)

    def env(self, resources: Mapping[str, str]) -> dict[str, str]:
        return {name: _filled(value, resources) for name, value in self.variables.items()}


def _filled(template: str, resources: Mapping[str, str]) -> str:
    return _FIELD.sub(lambda m: m[1] or m[2] or resources.get(m[3], m[0]), template)
