"""Artifact names: `devbench-<build or results>-<suite>-<part>-<commit>`.

Later releases look for these names, so their recipe must never change.
"""

import hashlib
import re
from dataclasses import dataclass
from typing import Literal, Self

Kind = Literal["build", "results"]

WHOLE = "all"
"""Stands for the part of a suite that has no named parts."""

_SLUG = r"[a-z0-9_.~]+"
_NAME = re.compile(
    rf"devbench-(build|results)-({_SLUG})-({_SLUG})(?:@(\d{{1,4}})of(\d{{1,4}}))?-([0-9a-f]{{40,64}})"
)


def slug(name: str) -> str:
    """A spelling that is safe anywhere, has no hyphen, and is no other name's."""
    if re.fullmatch(r"[a-z0-9_-]{1,48}", name) and name != WHOLE:
        return name.replace("-", ".")
    digest = hashlib.sha256(name.encode(errors="surrogateescape")).hexdigest()
    return f"{re.sub(r'[^a-z0-9]+', '_', name.lower())[:32]}~{digest[:12]}"


@dataclass(frozen=True)
class ArtifactSlot:
    """The place of one job's artifacts among all those of a commit."""

    suite: str
    """A slug, as is `part`."""
    part: str = WHOLE
    shard: int = 1
    shards: int = 1

    def name(self, kind: Kind, commit: str) -> str:
        shard = f"@{self.shard}of{self.shards}" if self.shards > 1 else ""
        return f"devbench-{kind}-{self.suite}-{self.part}{shard}-{commit}"

    def page(self, commit: str) -> str:
        """The full page's file name, which GitHub also gives its unzipped artifact."""
        return f"devbench-page{self.name('results', commit).removeprefix('devbench-results')}.html"

    @classmethod
    def parse(cls, name: str, kind: Kind) -> Self | None:
        """None unless `name` is that of a devbench artifact of this kind."""
        found = _NAME.fullmatch(name)
        if not found or found[1] != kind:
            return None
        return cls(found[2], found[3], int(found[4] or 1), int(found[5] or 1))
