"""A real git repository, from which the stand-in answers questions about commits."""

import os
import subprocess
from pathlib import Path

_ENVIRONMENT = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    **{f"GIT_{who}_NAME": "test" for who in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{who}_EMAIL": "test@example.invalid" for who in ("AUTHOR", "COMMITTER")},
}


class Repository:
    """The repository in `folder`; a new one, on `main`, if there is none."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._commits = 0
        if not (self.folder / ".git").exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            self.git("init", "--quiet", "--template=", "--initial-branch=main")

    def git(self, *arguments, check=True):
        return subprocess.run(
            ["git", "-C", self.folder, *arguments],
            env={"PATH": os.environ["PATH"]} | _ENVIRONMENT,
            capture_output=True,
            text=True,
            check=check,
        ).stdout.strip()

    def commit(self, files=None):
        """Write `files`, a mapping of paths to text, and commit the whole work tree."""
        for path, text in (files or {}).items():
            file = self.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
            file.chmod(0o755 if text.startswith("#!") else 0o644)
        self._commits += 1
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", f"Commit {self._commits}")
        return self.resolve("HEAD")

    def branch(self, name, start="HEAD"):
        self.git("checkout", "--quiet", "-B", name, start)

    def checkout(self, ref):
        self.git("checkout", "--quiet", ref)

    def merge(self, base, head):
        """The commit that GitHub makes to test a pull request. No branch moves."""
        tree = self.git("merge-tree", "--write-tree", base, head)
        return self.git("commit-tree", tree, "-p", base, "-p", head, "-m", f"Merge {head}")

    def resolve(self, ref):
        """None if there is no such commit."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        return self.git("rev-parse", *arguments, check=False) or None

    def log(self, ref):
        """Each commit's hash and its parents' hashes, newest first."""
        lines = self.git("rev-list", "--parents", "--date-order", ref).splitlines()
        return [(sha, parents) for sha, *parents in map(str.split, lines)]
