"""Building git revisions at the desk, apart from the working tree, as the action builds base."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from devbench.jobs.request import Base, Request
from devbench.payloads import edits
from devbench.payloads.bases import FromCheckout
from devbench.payloads.build_outputs import BuildOutput, are_in_doubt, require_apart
from devbench.payloads.building import BuildError, BuiltTree, Recipe, built
from devbench.payloads.environments import environment_digest
from devbench.results.bundle import RESULTS
from devbench.results.model import Baseline
from devbench.results.payload import LocalPayload
from devbench.suite import Variant, expand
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
        self._say, self._began = say, time.time_ns()
        self._environment = environment_digest(command, {}, top)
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
    def paired(
        self,
        request: Request,
        base: str,
        head: str,
        edited: Sequence[str] = (),
        *,
        own_config: bool = True,
    ) -> Iterator[tuple[Request, Base]]:
        """Build both alike, head with these edits, and yield what pairs them.

        Raises `BuildError` or `SharedOutputError`.
        """
        for since in (0, self._began):
            with ExitStack() as held:
                old = held.enter_context(self._built(base, (), since))
                new = held.enter_context(self._built(head, self._sources(edited, old), since))
                outputs = (
                    BuildOutput.of(old, self._payloads(request, old, own_config=own_config)),
                    BuildOutput.of(new, self._payloads(request, new)),
                )
                if not since and are_in_doubt(*outputs, self.top):
                    continue
                require_apart(*outputs, self.top)
                checkout = new.top / self._inside
                origin = replace(request.provenance, workspace=checkout)
                sources = f"{old.sources} {new.sources}"
                yield (
                    replace(request, checkout=checkout, provenance=origin, sources=sources),
                    Base(Baseline(commit=base), checkout=old.top, own_config=own_config),
                )
                return

    def digests(self, request: Request, commit: str) -> list[str]:
        """Those of the commit's payloads. Raises `BuildError`."""
        with self._built(commit, (), 0) as tree:
            return [local.payload.digest for _, local in self._payloads(request, tree)]

    def _payloads(
        self, request: Request, tree: BuiltTree, *, own_config: bool = False
    ) -> Iterator[tuple[Variant, LocalPayload]]:
        variants = expand(request.suite, request.selection.only, request.selection.shard)
        return FromCheckout(tree.top, request.suite, own_config=own_config).payloads(variants)

    def _sources(self, edited: Sequence[str], base: BuiltTree) -> tuple[str, ...]:
        """Leave out what a build at the desk left, and git was not told to ignore."""
        outputs = edits.untracked_paths(base.top).intersection(edited) if edited else set()
        if outputs := outputs and outputs & edits.untracked_paths(self.top):
            more = f" and {len(outputs) - 1} more" if len(outputs) > 1 else ""
            self._say(f"Leaving out {min(outputs)}{more}, which the build makes anew.")
        return tuple(path for path in edited if path not in outputs)

    @contextmanager
    def _built(self, commit: str, edited: tuple[str, ...], since: int) -> Iterator[BuiltTree]:
        name = "the working tree" if edited else f"commit {commit[:7]}"
        recipe = Recipe(self._folder, commit, self.command, self._environment, edits=edited)
        builds = self.builds

        def begin() -> None:
            self.builds += 1
            self._say(f"Building {name}.")

        with ExitStack() as held:
            try:
                tree = held.enter_context(built(recipe, on_start=begin, since=since))
            except BuildError as error:
                if self.builds > builds:
                    error.args = (f"{name.capitalize()} does not build. {error}",)
                raise
            yield tree


def against(
    request: Request, revision: str, builder: Builder, out: Path
) -> AbstractContextManager[tuple[Request, Base]]:
    """Pair the working tree with that revision. Our own bundles in it are no edits."""
    bundles = [out, *([request.resumption.folder] if request.resumption else [])]
    ours = {folder.resolve() for folder in bundles if (folder / RESULTS).exists()} - {builder.top}
    paths = edits.edited_paths(builder.top)
    edited = [path for path in paths if not any(map((builder.top / path).is_relative_to, ours))]
    return builder.paired(request, builder.commit(revision), builder.commit("HEAD"), edited)
