"""An invocation: the arguments and environment of a benchmark, as a build stores them."""

import re
from collections.abc import Mapping

from pydantic import Field

from devbench.results.stored import Stored

FOLDER = "payload"
"""The name that stands for the payload's own folder."""
CORES = "cores"
"""The name that stands for the number of cores that it may run on."""

_FIELD = re.compile(r"\{(\{)|\}(\})|\{([^{}]+)\}")


class Invocation(Stored):
    """Matrix values are filled in. `{name}` is a resource's path, and other braces are doubled."""

    arguments: list[str] = Field(default_factory=list)
    variables: dict[str, str] = Field(default_factory=dict)

    def args(
        self, resources: Mapping[str, str], folder: str | None = None, cores: str | None = None
    ) -> tuple[str, ...]:
        """Return the arguments of a launch, given where its resources and its payload lie."""
        return tuple(_filled(argument, resources, folder, cores) for argument in self.arguments)

    def env(
        self, resources: Mapping[str, str], folder: str | None = None, cores: str | None = None
    ) -> dict[str, str]:
        return {
            name: _filled(value, resources, folder, cores) for name, value in self.variables.items()
        }


def _filled(
    template: str, resources: Mapping[str, str], folder: str | None, cores: str | None
) -> str:
    given = {name: value for name, value in ((FOLDER, folder), (CORES, cores)) if value is not None}
    places = {**given, **resources}
    return _FIELD.sub(lambda m: m[1] or m[2] or places.get(m[3], m[0]), template)
