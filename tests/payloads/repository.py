"""A real git repository for a test to commit to, and a picture of it that shows any change."""

import subprocess
from pathlib import Path


class Repository:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")

    def git(self, *args):
        settings = ["user.name=T", "user.email=t@example.invalid", "protocol.file.allow=always"]
        options = [word for setting in settings for word in ("-c", setting)]
        ran = subprocess.run(
            ["git", *options, *map(str, args)], cwd=self.root, capture_output=True, text=True
        )
        assert ran.returncode == 0, ran.stderr
        return ran.stdout.strip()

    def commit(self, files=None, message="Change"):
        for name, text in (files or {}).items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def clone(self, root, *options, url=None):
        self.git("clone", "-q", *options, url or self.root.as_uri(), root)
        return Repository(root)


def snapshot(folder, *but):
    """Every file's contents and modification time, those of `.git` too."""
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in Path(folder).rglob("*")
        if path.is_file() and path.relative_to(folder).parts[0] not in but
    }
