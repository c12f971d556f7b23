"""Building git revisions at the desk, apart from the working tree, as the action builds base."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from devbench.jobs.request import Base, Request
from devbench.payloads import building
from devbench.payloads.building import BuildError, BuiltTree, Recipe
from devbench.results.model import Baseline
from devbench.system import git
from devbench.system.errors import DevbenchError

Say = Callable[[str], None]


class Builder:
    """Builds commits of the repository that holds a suite. The command is run as if typed here."""

    def __init__(self, root: Path, command: str, say: Say) -> None:
        top = git.top_folder(root)
        if top is None:
            raise DevbenchError(
                f"{root} is not in a git checkout, so it has no revisions to build. "
                "Pair with a built folder instead, by --base-dir."
            )
        if not command.strip():
            raise DevbenchError("Give the command that builds the benchmark, with --build.")
        here = Path.cwd().resolve()
        self.top, self.command = top, command
        self._folder = here if here.is_relative_to(top) else root
        self._inside = root.relative_to(top)
        self._say = say
        self.builds = 0
        """How many times the command has run."""

    def commit(self, revision: str) -> str:
        """The full hash."""
        wanted = "--verify", "--end-of-options", f"{revision}^{{commit}}"
        if found := git.ask(self.top, "rev-parse", *wanted):
            return found
        raise DevbenchError(
            f"{revision!r} is no commit of {self.top}. Check its spelling, or `git fetch` it."
        )

    @contextmanager
    def built(self, commit: str, *, with_edits: bool = False) -> Iterator[Path]:
        """Yield the suite's folder in a built checkout. Raises `BuildError`."""
        name = "the working tree" if with_edits else commit[:7]
        recipe, began = Recipe(self._folder, commit, self.command), False

        def begin() -> None:
            nonlocal began
            began, self.builds = True, self.builds + 1
            self._say(f"Building {name}.")

        build = building.built_with_edits if with_edits else building.built
        tree: BuiltTree | None = None
        try:
            with build(recipe, on_start=begin) as tree:
                yield tree.top / self._inside
        except BuildError as error:
            if tree is None and began:
                subject = "The working tree" if with_edits else f"Commit {name}"
                error.args = (f"{subject} does not build. {error}",)
            raise


@contextmanager
def against(request: Request, revision: str, builder: Builder) -> Iterator[tuple[Request, Base]]:
    """Build that revision and the working tree alike, and yield what pairs the two."""
    base, head = builder.commit(revision), builder.commit("HEAD")
    with builder.built(base) as old, builder.built(head, with_edits=True) as new:
        origin = replace(request.provenance, workspace=new)
        request = replace(request, checkout=new, provenance=origin)
        yield request, Base(Baseline(commit=base), checkout=old)
