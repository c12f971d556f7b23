"""A checked config, and where each of its keys came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.suite.config import Config

Keys = tuple[str | int, ...]
"""The way to a value from the top of the config."""


@dataclass(frozen=True)
class Origin:
    file: Path | None = None
    """None for a benchmark that was given inline."""
    lines: Mapping[Keys, int] = field(default_factory=dict)

    def describe(self, keys: Keys, problem: str) -> str:
        """`devbench.yml:7: benchmarks.llama.args: PROBLEM.`"""
        names = [key for key in keys if isinstance(key, str)]
        if self.file is None:
            place = [".".join(names[2:] if names[:1] == ["benchmarks"] else names)]
        else:
            known = (keys[:length] for length in range(len(keys), 0, -1))
            line = next((self.lines[start] for start in known if start in self.lines), 1)
            place = [f"{self.file}:{line}", ".".join(names)]
        end = "" if problem.endswith((".", "?")) else "."
        return ": ".join(filter(None, [*place, problem])) + end


@dataclass(frozen=True)
class Suite:
    config: Config
    root: Path
    """The absolute folder that the config's paths are relative to."""
    origin: Origin = Origin()

    def error(self, keys: Keys, problem: str) -> DevbenchError:
        return DevbenchError(self.origin.describe(keys, problem))
