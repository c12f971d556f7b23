"""What a report says that no results file holds."""

from dataclasses import dataclass
from typing import Literal

Format = Literal["terminal", "markdown", "json", "html"]
HistoryFormat = Literal["terminal", "csv", "v3"]


@dataclass(frozen=True)
class Context:
    """Where a report is shown. Outside GitHub, all of it is unset."""

    repository_url: str | None = None
    """For links to commits, such as `https://github.com/org/repo`."""
    run_url: str | None = None
    commit: str | None = None
    """The commit that the reader knows: a pull request's head, not GitHub's merge commit."""
    occasion: Literal["local", "pull request", "push"] = "local"
    """A `push` is any run that stores a baseline; it is compared with the one before."""
    download: str | None = None
    """A shell command that fetches the baseline into the folder `baseline`."""
    config: str | None = None
    """The suite's config file, for the command that reproduces a result."""
    inline: tuple[str, ...] = ()
    """For an inline benchmark, the arguments that give it to `devbench run`."""
    accepted: bool = False
    """The pull request has the label `devbench-accept`."""
    from_fork: bool = False
    """The samples were reported by a fork's run, which its author controls."""
