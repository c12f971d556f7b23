"""What a report needs that no results file holds: where it is shown, and its templates."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from jinja2 import Environment

    from devbench.results.model import Results

Format = Literal["terminal", "markdown", "json", "html"]
HistoryFormat = Literal["terminal", "csv", "v3"]
_WEB = re.compile(r"https?://[\w.:/~%-]{1,300}", re.ASCII)


@dataclass(frozen=True)
class Context:
    """Where a report is shown. Outside GitHub, all of it is unset."""

    repository_url: str | None = None
    """For links to commits, such as `https://github.com/org/repo`."""
    run_url: str | None = None
    page_url: str | None = None
    """Where the full page opens in a browser. Rows link to their metric on it."""
    commit: str | None = None
    """The commit that the reader knows: a pull request's head, not GitHub's merge commit."""
    occasion: Literal["local", "pull request", "push"] = "local"
    """A `push` is any run that stores a baseline; it is compared with the one before."""
    suite: str | None = None
    """What tells the suite from its namesakes, in place of the name that its results have."""
    download: str | None = None
    """A shell command that fetches the baseline into the folder `baseline`."""
    config: str | None = None
    """The suite's config file, for the command that reproduces a result."""
    build: str | None = None
    """The command that builds the payload, for the command that finds a regression's commit."""
    inline: tuple[str, ...] = ()
    """For an inline benchmark, the arguments that give it to `devbench run`."""
    accepted: bool = False
    """The pull request has the label `devbench-accept`."""
    fails: bool | None = None
    """Whether the job fails for this report. None where there is no job, or it is not known."""
    label_helps: bool = False
    """The job fails, and would pass with the label `devbench-accept`."""
    label_needs_a_run: bool = False
    """No workflow of the repository answers the label, so alone it would change nothing."""
    started: datetime | None = None
    """When the job began, in UTC, so that a banner which a dead runner left shows its age."""
    from_fork: bool = False
    """The samples were reported by a fork's run, which its author controls."""

    @property
    def how_to_accept(self) -> str:
        return "add the label `devbench-accept`" + " and re-run the job" * self.label_needs_a_run

    def located(self, parts: Iterable["Results"]) -> Self:
        """A copy that links commits to the repository that the results name, if it knows none."""
        named = (part.repository for part in parts if _WEB.fullmatch(part.repository or ""))
        return self if self.repository_url else replace(self, repository_url=next(named, None))


def template_folder() -> Path:
    """Inside the package in a wheel, and at the top of a checkout otherwise."""
    package = Path(__file__).resolve().parents[1]
    shipped = package / "templates"
    return shipped if shipped.is_dir() else package.parents[1] / "templates"


def template_environment(**options: Any) -> "Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(template_folder()),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        **options,
    )
