"""Each side has its own tree, files, caches and virtualenv."""

import os
import venv

import pytest

from devbench.system.cache import cache_dir
from tests.payloads.repository import Repository
from tests.rig.phones import lab  # noqa: F401
from tests.user import notes, reports

QUICKLY = "--device", "host", "--launches", "1", "--format", "json"


@pytest.fixture(autouse=True)
def _no_page(monkeypatch):
    monkeypatch.setattr("devbench.jobs.bundles.write_page", lambda *_: None)


@pytest.fixture
def repo(project):
    return Repository(project.root)


def against(project, *args, build="true"):
    return project.devbench("run", "--against", "main", "--build", build, *QUICKLY, *args)


def sides(ran):
    assert ran.out, ran.err
    return round(ran.row()["base"]), round(ran.row()["head"])


def test_one_more_edit_builds_only_head_and_resumes_nothing(project, repo, monkeypatch):
    repo.commit({"bench.sh": reports(100.1)})
    for milliseconds, builds, more in [(101.1, 2, []), (200.1, 1, ["--resume", "devbench-out"])]:
        project.write("bench.sh", reports(milliseconds))
        monkeypatch.setenv("SSH_TTY", f"/dev/pts/{builds}")
        ran = against(project, *more, "--", "sh", "bench.sh")
        assert (sides(ran), ran.err.count("Building")) == ((100, int(milliseconds)), builds)
    assert "Building" not in against(project, "--", "sh", "bench.sh").err


@pytest.mark.thorough
def test_a_compiler_that_changed_unseen_has_base_built_again(project, repo, tmp_path):
    line = r"{\"metric\": \"decode\", \"value\": %d}"
    source = f'#include <stdio.h>\nint main() {{ printf("{line}", TIME); }}\n'
    repo.commit({"bench.c": source})
    for version in (1, 2):
        (tmp_path / "cc.h").write_text(f'#ident "cc {version}"\n#define TIME {version}00\n')
        project.write("bench.c", f"{source}// {version}")
        ran = against(
            project, "--", "./bench", build=f"cc -include {tmp_path}/cc.h bench.c -obench"
        )
    assert sides(ran) == (200, 200)


def test_a_config_in_a_folder_that_holds_its_namesake_is_lent_an_ignored_model(
    project, repo, monkeypatch
):
    project.program(reports('$(($(cat "$1/ignored") + $(cat "$1/tracked")))'), name="bench/run")
    config = "benchmarks: {b: {binary: run, args: '{m}', resources: {m: models}}}"
    files = {"bench/devbench.yml": config, "bench/bench/x": "", ".gitignore": "ignored"}
    repo.commit(files | {"bench/models/tracked": "1", "bench/models/ignored": "100"})
    project.write("bench/models/tracked", "2")
    monkeypatch.chdir("bench")
    assert sides(against(project)) == (101, 102)


@pytest.mark.thorough
def test_a_link_into_the_working_tree_leads_to_each_sides_own_file(project, repo):
    project.program(reports(100.1), name="real")
    (project.root / "bench").symlink_to(project.root / "real")
    repo.commit()
    project.program(reports(200.1), name="real")
    assert sides(against(project, "--", "./bench")) == (100, 200)


@pytest.mark.thorough
def test_a_wrapper_that_names_the_working_tree_is_no_pass(project, repo):
    project.program(f"exec {project.root}/real")
    project.program(reports(100.1), name="real")
    repo.commit()
    project.program(reports(200.1), name="real")
    against(project, "--", "./bench")
    assert f"Base was given head's {project.root}/real" in notes(project.result())


def test_a_program_of_a_virtualenv_runs_in_it_and_imports_its_own_side(project, repo):
    venv.create(project.root / "v", symlinks=True)
    (packages,) = project.root.glob("v/lib/*/site-packages")
    (packages / "installed.py").write_text("TIME = 100")
    (packages / "editable.pth").write_text(str(project.root / "src"))
    script = """import installed, ours
print('{"metric": "decode", "value": %d}' % (installed.TIME + ours.TIME))"""
    repo.commit({".gitignore": "v\n__pycache__", "src/ours.py": "TIME = 1", "b.py": script})
    program = "--resource", "s=b.py", "--", project.root / "v/bin/python", "-B", "{s}"
    project.store_baseline("--device", "host", *program)
    assert sides(project.against_baseline(*QUICKLY, *program)) == (101, 101)
    project.write("src/ours.py", "TIME = 20")
    assert sides(against(project, *program)) == (101, 120)


def caching(milliseconds, folder):
    """It adds what it finds in `model` to a time of its own, which it caches beside that."""
    return [
        f'cd "{folder}"',
        f"[ -e tuned ] || echo {milliseconds} > tuned",
        reports("$(($(cat model) + $(cat tuned)))"),
    ]


@pytest.mark.parametrize("folder", ["$HOME/.cache/app", "$TMPDIR"])
def test_a_cache_answers_for_no_other_side_and_a_model_is_found(
    project, tmp_path, monkeypatch, folder
):
    for name in ("HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    real = tmp_path / folder[1:]
    real.mkdir(parents=True)
    (real / "model").write_text("100")
    project.config()
    project.program(*caching(1, folder))
    project.store_baseline()
    project.program(*caching(2, folder))
    assert sides(project.against_baseline(*QUICKLY)) == (101, 102)
    assert list(real.iterdir()) == [real / "model"]


def test_nor_does_it_on_a_phone(project, lab):  # noqa: F811
    lab.phone()
    setup = "setup: ['mkdir -p app; echo 100 > app/model']"
    project.write("devbench.yml", f"{setup}\nbenchmarks: {{b: {{binary: bench}}}}")

    def write(milliseconds, folder):
        lines = ["#!/system/bin/sh", *caching(milliseconds, folder)]
        project.write("bench", "\n".join(lines)).chmod(0o755)

    write(1, "$TMPDIR/app")
    project.store_baseline()
    write(2, "$TMPDIR/app")
    assert sides(project.against_baseline("--launches", "2")) == (101, 102)

    write(1, "/data/local/tmp/app")
    project.store_baseline()
    write(2, "/data/local/tmp/app")
    project.against_baseline("--launches", "2")
    assert "left /data/local/tmp/app/tuned" in notes(project.result())


def test_what_has_long_been_idle_leaves_the_cache(project, repo, monkeypatch):
    monkeypatch.setattr("devbench.payloads.cache._REMEMBER_FROM_BYTES", 1)
    stale = [cache_dir() / name for name in ("hashes/a", "leftovers/b", "bisect/c/results.json")]
    for path in stale:
        path.parent.mkdir(parents=True)
        path.touch()
        os.utime(path, (0, 0))
    os.utime(stale[-1].parent, (0, 0))
    project.config()
    project.program("[ -e tuned ] || echo 1 > tuned", reports(100.1))
    repo.commit()
    repo.commit()
    project.store_baseline()
    project.devbench("bisect", "main~", "main", "--build", "false")
    assert not any(map(os.path.exists, stale))
    assert len(list(cache_dir().glob("leftovers/*"))) == 1
