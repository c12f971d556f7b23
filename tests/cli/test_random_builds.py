"""Whatever was edited, built or cut short before, each side is its own, or the run is refused.

The program reports one number, whose digits are what it was built from: its source, a header that
the Makefile forgets, a submodule's file, the Makefile's flag, a variable, and the compiler.
"""

import os
import random

import pytest

from tests.payloads.repository import Repository, snapshot

COMPILER = r"""#!/bin/sh
# usage: compile FLAGS OUTPUT
printf '#!/bin/sh\n' > "$2"
chmod +x "$2"
[ ! -e {stop} ] || kill -KILL 0
digits=$(cat source header lib/part)$1{version}
echo "echo '{{\"metric\": \"decode\", \"value\": $digits}}'" >> "$2"
"""
MAKEFILE = "OUT = bench\n$(OUT): source\n\tcompile {flag}$(LEVEL) $@\n"
PARTS = ("source", "header", "lib/part", "Makefile")
COMMANDS = {
    "in the tree": ("make", "./bench"),
    "in a new folder": ("mkdir build && make OUT=build/bench", "build/bench"),
    "only if missing": ("test -e bench || make", "{root}/bench"),
    "by a link to the tree": ("cd {link} && rm -f mine && make", "{link}/bench"),
    "by a variable": ('make -C "$PROJECT"', "sh {link}/bench"),
    "by way of outside": ("make OUT={outside}/bench; cp {outside}/bench .", "./bench"),
    "outside": ("make OUT={outside}/bench", "{outside}/bench"),
    "outside, once": ("test -e {outside}/bench || make OUT={outside}/bench", "{outside}/bench"),
    "outside, as an argument": ("make OUT={outside}/bench", "sh {outside}/bench"),
    "outside, behind a link": ("make OUT={outside}/bench; ln -s {outside} out", "out/bench"),
}


class Desk:
    """A repository with a submodule, and what each side should report."""

    def __init__(self, project, folder, monkeypatch, chance):
        self.project, self.folder, self.chance = project, folder, chance
        self._monkeypatch = monkeypatch
        self.tree = dict.fromkeys(PARTS, 1)
        for name in ("tools", "outside"):
            (folder / name).mkdir()
        (folder / "link").symlink_to(project.root)
        monkeypatch.setenv("PATH", f"{folder / 'tools'}{os.pathsep}{os.environ['PATH']}")
        monkeypatch.setenv("PROJECT", str(folder / "link"))
        monkeypatch.setenv("CC", "compile")
        self.set_variable()
        self.upgrade_compiler()
        Repository(folder / "lib").commit({"part": "1"})
        self.git = Repository(project.root)
        self.git.git("submodule", "add", "../lib")
        self.git.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "dirty")
        for part in PARTS:
            self._write(part)
        self.git.commit({".gitignore": chance.choice(["mine\n", "mine\nbench\ndevbench-out\n"])})
        self.commits = {self.git.git("rev-parse", "HEAD"): dict(self.tree)}
        project.write("mine", "")

    def edit(self):
        part = self.chance.choice(PARTS)
        self.tree[part] = self.chance.randint(1, 9)
        self._write(part)
        return part

    def edit_unseen(self):
        if (part := self.edit()) != "lib/part":
            flag = self.chance.choice(["--assume-unchanged", "--skip-worktree"])
            self.git.git("update-index", flag, part)

    def commit(self):
        for flag in ("--no-assume-unchanged", "--no-skip-worktree"):
            self.git.git("update-index", flag, *set(PARTS) - {"lib/part"})
        Repository(self.project.root / "lib").commit()
        self.git.git("commit", "--allow-empty", "-am", "Change")
        self.commits[self.git.git("rev-parse", "HEAD")] = dict(self.tree)

    def set_variable(self):
        self.level = self.chance.randint(1, 9)
        self._monkeypatch.setenv("LEVEL", str(self.level))

    def upgrade_compiler(self):
        self.version = self.chance.randint(1, 9)
        script = COMPILER.format(stop=self.folder / "stop", version=self.version)
        (self.folder / "tools/compile").write_text(script)
        (self.folder / "tools/compile").chmod(0o755)

    def build_by_hand(self):
        self.project.program("""echo '{"metric": "decode", "value": 7}'""")

    def expected(self, tree):
        return int("".join(map(str, [*tree.values(), self.level, self.version])))

    def run(self, kind, revision):
        places = {name: self.folder / name for name in ("link", "outside")}
        build, program = (it.format(root=self.project.root, **places) for it in COMMANDS[kind])
        options = "--device", "host", "--launches", "1", "--format", "json"
        return self.project.devbench(
            "run", "--against", revision, "--build", build, *options, "--", *program.split()
        )

    def _write(self, part):
        digit = self.tree[part]
        self.project.write(part, MAKEFILE.format(flag=digit) if part == "Makefile" else str(digit))


@pytest.mark.parametrize(
    "seed", [4, 7, *(pytest.param(n, marks=pytest.mark.thorough) for n in range(10, 40))]
)
def test_each_side_reports_its_own_or_the_run_is_refused(project, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("devbench.jobs.bundles.write_page", lambda *_: None)
    chance = random.Random(seed)
    desk, usual = Desk(project, tmp_path, monkeypatch, chance), list(COMMANDS)[seed % len(COMMANDS)]
    steps = [desk.edit, desk.edit, desk.edit_unseen, desk.commit, desk.build_by_hand]
    steps += [desk.set_variable, desk.upgrade_compiler]
    for _ in range(3):
        for step in chance.choices(steps, k=chance.randint(1, 3)):
            step()
        kind = usual if chance.random() < 0.8 else chance.choice(list(COMMANDS)[:6])
        revision = chance.choice(list(desk.commits))
        before = snapshot(project.root, "devbench-out")
        if chance.random() < 0.3:
            (tmp_path / "stop").touch()
            desk.run(kind, revision)
            (tmp_path / "stop").unlink()
        ran = desk.run(kind, revision)
        assert snapshot(project.root, "devbench-out") == before
        if ran.status == 2 and kind.startswith("outside"):
            assert "lies outside the checkout" in ran.err
        else:
            own = desk.expected(desk.commits[revision]), desk.expected(desk.tree)
            assert (ran.row()["base"], ran.row()["head"]) == pytest.approx(own, abs=0.1), kind
