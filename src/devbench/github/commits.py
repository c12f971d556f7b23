"""Which commit was built, and which one it is to be compared with."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Self

from devbench.github.api import Api, RefusedError
from devbench.github.workflow import Event, PullRequest
from devbench.system import git


@dataclass(frozen=True)
class CheckedOutCommit:
    commit: str
    parents: list[str]
    folder: Path = field(compare=False)
    """A folder in it."""

    @classmethod
    def at(cls, folder: Path) -> Self | None:
        """The checkout around `folder`; None if there is none, or no git.

        Any depth will do, and the folder may be one that a build is yet to make.
        """
        folder = next(one for one in (folder, *folder.parents) if os.path.isdir(one))  # noqa: PTH112
        # In a container, the workspace belongs to another user.
        config = {"safe.directory": str(Path.cwd())}
        try:
            commit = git.run(folder, "rev-parse", "--verify", "HEAD", config=config)
            parents = git.parents(folder, commit, config)
        except git.GitError:
            return None
        return cls(commit, parents, folder.resolve())


def find_checkout(event: Event, near: Path) -> CheckedOutCommit | None:
    """The event's own checkout: the one around `near`, or the workspace's.

    One that has nothing to do with the event is a submodule's, or was left by another job.
    """
    for checkout in checkouts_at(near):
        if checkout.commit == event.sha:
            return checkout
        if event.payload.pull_request and event.head in (checkout.commit, *checkout.parents[1:]):
            return checkout
    return None


def checkouts_at(near: Path) -> list[CheckedOutCommit]:
    """The checkout around `near`, and then the workspace's if that is of another commit."""
    found = map(CheckedOutCommit.at, dict.fromkeys([near, Path()]))
    return list({checkout.commit: checkout for checkout in found if checkout}.values())


class Ancestry:
    def __init__(self, api: Api, checkout: CheckedOutCommit | None) -> None:
        self._api = api
        self._parents = {checkout.commit: checkout.parents} if checkout else {}
        self._fork_points = cache(api.fork_point)

    def base_of(self, built: str) -> str | None:
        """The merge base, or for a push the branch's tip before it. None for a first commit."""
        payload = self._api.event.payload
        if payload.merge_group:
            return payload.merge_group.base_sha
        if payload.pull_request:
            if built == payload.pull_request.head_sha:
                return self._fork_point(payload.pull_request)
        elif payload.before and payload.before.strip("0") and not payload.forced:
            return payload.before
        return self.first_parent(built)

    def line_from(self, commit: str | None) -> Iterator[str]:
        """`commit`, its first parent, and so on. GitHub is asked only when it must be."""
        while commit:
            yield commit
            commit = self.first_parent(commit)

    def first_parent(self, commit: str) -> str | None:
        if commit not in self._parents:
            self._parents |= self._api.parents_from(commit)
        return next(iter(self._parents[commit]), None)

    def _fork_point(self, pull: PullRequest) -> str:
        """By the target branch itself, unless it is gone or has taken the pull request in."""
        try:
            found = self._fork_points(pull.base_ref, pull.head_sha)
            if found != pull.head_sha:
                return found
        except RefusedError as refusal:
            if refusal.status != 404:
                raise
        return self._fork_points(pull.base_sha, pull.head_sha)
