"""The action's inputs. Each arrives as text, in a variable named DEVBENCH_<INPUT>."""

import os
import re
from pathlib import Path, PurePath
from typing import Self

from pydantic import BaseModel

from devbench.github.names import WHOLE, ArtifactSlot, slug
from devbench.jobs.request import Provenance, Request, Selection, parse_settings
from devbench.results.verdict import parse_fail_on
from devbench.suite import Shard, Suite, inline_suite, load_suite, with_cpus, with_interleave
from devbench.suite.only import Only
from devbench.system.errors import DevbenchError

DEFAULT_CONFIG = "devbench.yml"
_CHOICES = {
    "interleave": ("true", "false"),
    "role": ("all", "measure", "report", "accept"),
    "comment": ("always", "on-change", "never"),
    "store_build": ("auto", "true", "false"),
    "forks": ("true", "false"),
}
_MEASURING = (
    "build",
    "only",
    "devices",
    "cpus",
    "interleave",
    "threshold",
    "margin",
    "budget",
    "confirm",
    "baseline",
    "base_dir",
)
MOST_JOBS = 256
_BUILD_DAYS = "7"


class Inputs(BaseModel):
    """The inputs as typed. Any text is taken, so that a run with bad ones finds its comment."""

    build: str = ""
    binary: str = ""
    args: str = ""
    resources: str = ""
    libraries: str = ""
    config: str = ""
    name: str = ""
    only: str = ""
    devices: str = ""
    cpus: str = ""
    interleave: str = "false"
    threshold: str = ""
    margin: str = ""
    budget: str = ""
    confirm: str = ""
    fail_on: str = "failed"
    baseline: str = ""
    base_dir: str = ""
    comment: str = "always"
    role: str = "all"
    part: str = ""
    parts: str = ""
    shard: str = ""
    retention_days: str = ""
    store_build: str = "auto"
    forks: str = "false"
    mention: str = ""

    @classmethod
    def from_environment(cls) -> Self:
        given = {name: os.environ.get(f"DEVBENCH_{name.upper()}", "") for name in cls.model_fields}
        return cls(**{name: text.strip() for name, text in given.items() if text.strip()})

    def check(self) -> None:
        for name, choices in _CHOICES.items():
            if (given := getattr(self, name)) not in choices:
                key = name.replace("_", "-")
                raise DevbenchError(f"{key}: {given!r} is not one of {', '.join(choices)}.")
        if self.binary and self.config:
            raise DevbenchError("binary and config are both given. Keep one of them.")
        for name in ("args", "resources", "libraries"):
            if getattr(self, name) and not self.binary:
                raise DevbenchError(
                    f"{name}: it goes with binary. Add that, or move it to the config."
                )
        if self.baseline and self.base_dir:
            raise DevbenchError("baseline and base-dir are both given. Keep one of them.")
        if self.store_build == "false" and not (self.build or self.base_dir):
            raise DevbenchError(
                "store-build: with no stored build, there is no base to launch. Set `build` too."
            )
        if not re.fullmatch(r"[0-9]{0,9}", self.retention_days):
            raise DevbenchError(f"retention-days: {self.retention_days!r} is not a whole number.")
        self._check_parts()
        self._check_mentions()
        parse_fail_on(self.fail_on)

    def _check_mentions(self) -> None:
        for name in self.mentions:
            if not re.fullmatch(r"@[A-Za-z0-9][\w-]*(/[\w.-]+)?", name, re.ASCII):
                raise DevbenchError(f"mention: {name!r} is not like @someone or @org/team.")

    def _check_parts(self) -> None:
        if self.jobs > MOST_JOBS:
            raise DevbenchError(f"parts, shard: a suite can have at most {MOST_JOBS} jobs.")
        if self.measures and self.part_names and self.part not in self.part_names:
            raise DevbenchError(
                f"part: {self.part!r} is not among parts ({', '.join(self.part_names)}). "
                "Set it to the one that this job measures."
            )

    @property
    def measures(self) -> bool:
        return self.role not in ("report", "accept")

    @property
    def mentions(self) -> list[str]:
        return [f"@{name.removeprefix('@')}" for name in self.mention.replace(",", " ").split()]

    @property
    def misplaced(self) -> list[str]:
        """The inputs that are set, but do nothing in this role."""
        reporting = ("fail_on", "comment", "mention") if self.role == "measure" else ()
        idle = reporting if self.measures else _MEASURING
        unset = Inputs()
        return [one.replace("_", "-") for one in idle if getattr(self, one) != getattr(unset, one)]

    def request(self, commit: str | None) -> Request:
        """Load the suite, and say what to measure of it."""
        suite = with_cpus(self._load_suite(), "cpus", self.cpus or None)
        suite = with_interleave(suite, "interleave", wanted=self.interleave == "true")
        return Request(
            suite,
            Selection(self._cases(suite), tuple(_listed(self.devices)), self.share),
            parse_settings(
                threshold=self.threshold or None,
                margin=self.margin or None,
                budget=self.budget or None,
                confirm=self.confirm or None,
                in_workflow=True,
            ),
            Provenance(
                suite=self.suite_name, part=self.job_name or None, parts=self.jobs, commit=commit
            ),
        )

    @property
    def suite_name(self) -> str:
        """The suite's name, from the inputs alone: a reporter has no config to load."""
        if self.name or self.binary:
            return self.name or PurePath(self.binary).name
        path = os.path.relpath(self.config or DEFAULT_CONFIG)
        return re.sub(r"\.ya?ml$", "", path)

    @property
    def uploads_build(self) -> bool:
        """If not, a baseline's payload stays in the runner's cache."""
        return self.store_build == "true" or (self.store_build == "auto" and not self.build)

    @property
    def build_retention_days(self) -> str:
        return self.retention_days or (_BUILD_DAYS if self.store_build == "auto" else "")

    @property
    def names_a_suite(self) -> bool:
        return bool(self.name or self.binary or self.config)

    @property
    def share(self) -> Shard | None:
        return Shard.parse(self.shard) if self.shard else None

    @property
    def slot(self) -> ArtifactSlot:
        share = self.share or Shard(1, 1)
        part = slug(self.part) if self.part else WHOLE
        return ArtifactSlot(slug(self.suite_name), part, share.number, share.count)

    @property
    def job_name(self) -> str:
        """This job's part and shard; empty for a job that measures the whole suite."""
        return " ".join(filter(None, [self.part, self.shard and f"shard {self.shard}"]))

    @property
    def part_names(self) -> list[str]:
        return [] if self.parts.isdecimal() else list(dict.fromkeys(_listed(self.parts)))

    @property
    def jobs(self) -> int:
        """How many jobs measure the suite, and so share its α."""
        shards = self.share.count if self.share else 1
        if self.parts.isdecimal():
            return max(int(self.parts), shards)
        return max(len(self.part_names), 1) * shards

    @property
    def beside(self) -> Path:
        """A folder of the checkout that is measured."""
        return Path(self.binary or self.config).parent

    def _cases(self, suite: Suite) -> tuple[str, ...]:
        """`only`, by lines; and by commas, in a line that is no case as it stands."""
        cases = []
        for line in filter(None, map(str.strip, self.only.splitlines())):
            try:
                Only(suite, [line], bare_metrics=False)
                cases.append(line)
            except DevbenchError:
                cases += _listed(line)
        Only(suite, cases, bare_metrics=False)
        return tuple(cases)

    def _load_suite(self) -> Suite:
        if self.binary:
            resources, libraries = self.resources.splitlines(), self.libraries.splitlines()
            return inline_suite(self.binary, self.args, resources, libraries)
        if not self.config and not Path(DEFAULT_CONFIG).exists():
            raise DevbenchError(
                f"There is no {DEFAULT_CONFIG} in the workspace. Give the action a binary or a "
                "config, and check out the repository before it."
            )
        return load_suite(Path(self.config or DEFAULT_CONFIG))


def _listed(text: str) -> list[str]:
    """Items separated by commas or lines."""
    return [item for item in map(str.strip, re.split(r"[,\n]", text)) if item]
