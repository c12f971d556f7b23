"""Matrix expansion. A variant is a benchmark with one set of values; on a device, it is a case."""

import hashlib
import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from devbench.suite.config import Benchmark
from devbench.suite.fields import CORES, PAYLOAD, fill, names_in
from devbench.suite.loading import Suite
from devbench.suite.only import Only
from devbench.suite.traits import Trait, keys_with
from devbench.system.errors import DevbenchError


@dataclass(frozen=True)
class Variant:
    suite: Suite
    name: str
    params: dict[str, str]

    @property
    def benchmark(self) -> Benchmark:
        return self.suite.config.benchmarks[self.name]

    @property
    def label(self) -> str:
        return " ".join([self.name, *(f"{key}={value}" for key, value in self.params.items())])

    @property
    def payload_varies(self) -> bool:
        """Whether the matrix values choose any of its files."""
        benchmark = self.benchmark
        paths = [benchmark.program, *benchmark.splits, benchmark.test_apk, *benchmark.libraries]
        paths += [resource.path for resource in benchmark.resources.values()]
        return any(names_in(path) for path in paths if path)

    @property
    def definition(self) -> str:
        """A hash of what makes stored numbers comparable. It is stored: never change its recipe."""
        benchmark = self.benchmark
        names = {name: f"{{{name}}}" for name in benchmark.resources}
        described = [
            self.args(names),
            self.env(names),
            self.params,
            benchmark.version,
            benchmark.model_dump(
                include=keys_with(Benchmark, Trait.DEFINING), exclude_defaults=True
            ),
            sorted(benchmark.counters),
            {name: [own.regex, own.unit] for name, own in benchmark.metrics.items() if own.regex},
        ]
        # Numbers that were stored before there was `compile` are of apps that were not compiled.
        compiled = benchmark.compile or ("none" if benchmark.test_apk else "speed")
        if benchmark.apk and compiled != "none":
            described.append(compiled)
        return _hash(described)[:16]

    def fill(self, text: str) -> str:
        return fill(text, self.params)

    def args(
        self, resources: Mapping[str, str], folder: str | None = None, cores: str | None = None
    ) -> tuple[str, ...]:
        """Return the arguments of a launch, given where its resources and its payload lie.

        An argument that is a resource's path in the checkout is that resource too. Left alone it
        would name nothing on a phone, and on the host would hand head's file to base.
        """
        by_path = {
            posixpath.normpath(self.fill(resource.path)): resources[name]
            for name, resource in self.benchmark.resources.items()
            if resource.path and re.search(r"[./]", resource.path)
        }
        filled = (fill(arg, self._values(resources, folder, cores)) for arg in self.benchmark.args)
        return tuple(by_path.get(posixpath.normpath(arg), arg) if arg else arg for arg in filled)

    def env(
        self, resources: Mapping[str, str], folder: str | None = None, cores: str | None = None
    ) -> dict[str, str]:
        values = self._values(resources, folder, cores)
        return {name: fill(value, values) for name, value in self.benchmark.env.items()}

    def filter_args(self, entries: str) -> tuple[str, ...]:
        """Return the config's `filter` with these entries in it; nothing if it has none."""
        values = {**self.params, "entries": entries}
        return tuple(fill(arg, values) for arg in self.benchmark.filter or ())

    def _values(
        self, resources: Mapping[str, str], folder: str | None, cores: str | None
    ) -> dict[str, str]:
        given = {
            name: value for name, value in ((PAYLOAD, folder), (CORES, cores)) if value is not None
        }
        return {**given, **self.params, **resources}

    def error(self, *keys: str, problem: str) -> DevbenchError:
        return self.suite.error(("benchmarks", self.name, *keys), problem)


@dataclass(frozen=True)
class Shard:
    """One of `count` shares of a suite. Adding a benchmark moves no other between them."""

    number: int
    count: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"\s*([0-9]{1,4})\s*/\s*([0-9]{1,4})\s*", text)
        if not match or not 1 <= int(match[1]) <= int(match[2]):
            raise DevbenchError(f"shard: {text!r} is not a share such as 2/4. Count from 1.")
        return cls(int(match[1]), int(match[2]))

    def holds(self, benchmark: str, params: Mapping[str, str]) -> bool:
        return int(_hash([benchmark, dict(params)]), 16) % self.count == self.number - 1


def expand(suite: Suite, only: Sequence[str] = (), shard: Shard | None = None) -> list[Variant]:
    """List a suite's variants in the config's order, which is the order of measuring."""
    wanted = Only(suite, only)
    variants = (
        Variant(suite, name, params)
        for name, benchmark in suite.config.benchmarks.items()
        for params in benchmark.combinations()
        if wanted.holds(name, params)
    )
    return [v for v in variants if shard is None or shard.holds(v.name, v.params)]


def _hash(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
