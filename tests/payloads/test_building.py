import base64
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from devbench.payloads import building
from devbench.payloads.building import BuildError, Credential, Recipe, built, fetch
from devbench.system.cache import cache_dir
from tests.payloads.repository import Repository, snapshot

TOKEN = "ghs_0123456789abcdef"


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "work")


@pytest.fixture
def recipe(repo, tmp_path):
    """Builds the older of two commits, and counts its builds in `builds`."""
    base = repo.commit({"source": "base"})
    repo.commit({"source": "head"})
    return Recipe(repo.root, base, f"echo >> {tmp_path}/builds; cp source program")


def builds(recipe):
    return len((recipe.folder.parent / "builds").read_text())


def program(recipe):
    with built(recipe) as tree:
        return (tree.top / "program").read_text()


@pytest.fixture
def server(tmp_path):
    """Serves the repositories in tmp_path by git's own CGI program, to holders of the token."""
    expected = "basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != expected:
                return self.send_error(403)
            path, _, query = self.path.partition("?")
            env = os.environ | {
                "GIT_PROJECT_ROOT": str(tmp_path),
                "GIT_HTTP_EXPORT_ALL": "1",
                "GIT_PROTOCOL": self.headers["Git-Protocol"],
                "REQUEST_METHOD": self.command,
                "PATH_INFO": path,
                "QUERY_STRING": query,
                "CONTENT_TYPE": self.headers["Content-Type"] or "",
            }
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            cgi = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True)
            return self.wfile.write(b"HTTP/1.0 200 OK\r\n" + cgi.stdout)

        def do_POST(self):
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}"
        http.shutdown()


def test_the_very_commit_is_built_once_and_the_users_checkout_is_only_read(repo, recipe):
    (repo.root / "source").write_text("edited")
    before = snapshot(repo.root)
    assert program(recipe) == program(recipe) == "base"
    assert builds(recipe) == 1
    assert snapshot(repo.root) == before
    assert program(replace(recipe, command=f"{recipe.command}; echo -n ! >> program")) == "base!"


def test_the_build_sees_tags_and_runs_in_the_matching_folder(repo):
    repo.commit({"sub/source": "old"})
    repo.git("tag", "v1")
    commit = repo.commit()
    command = "echo $(cat source) $(git describe --tags --abbrev=0) > ../program"
    assert program(Recipe(repo.root / "sub", commit, command)) == "old v1\n"


def test_a_command_that_names_the_workspace_builds_base_there_instead(repo, recipe, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(repo.root))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.root / ".git/index"))
    before = snapshot(repo.root)
    command = f"cp {repo.root}/source $GITHUB_WORKSPACE/program; git rm --cached source"
    assert program(replace(recipe, command=command)) == "base"
    assert snapshot(repo.root) == before


def test_a_push_never_takes_what_a_pull_request_built_but_lends_its_own(recipe):
    of_a_pull = replace(recipe, shelf="pull-request")
    for one, count in [(of_a_pull, 1), (of_a_pull, 1), (recipe, 2)]:
        program(one)
        assert builds(recipe) == count
    other = replace(recipe, command=f"{recipe.command} ")
    program(other)
    program(replace(other, shelf="pull-request"))
    assert builds(recipe) == 3


def test_a_fork_takes_what_is_kept_and_keeps_nothing(recipe, tmp_path):
    of_a_fork = replace(recipe, shelf="pull-request", scratch=tmp_path / "job")
    assert program(of_a_fork) == "base"
    assert not any(cache_dir().iterdir())
    program(recipe)
    before = snapshot(cache_dir())
    program(replace(of_a_fork, scratch=tmp_path / "other-job"))
    assert (builds(recipe), snapshot(cache_dir())) == (2, before)


def test_what_a_shallow_clone_lacks_is_fetched_with_a_token_that_is_left_nowhere(
    repo, server, tmp_path, monkeypatch
):
    library = Repository(tmp_path / "library")
    library.commit({"source": "old library"})
    repo.git("submodule", "add", "../library", "third party")
    base = repo.commit()
    library.commit({"source": "new library"})
    repo.git("submodule", "update", "--remote")
    repo.commit()
    clone = repo.clone(tmp_path / "clone", "--depth=1", "--recursive", "--shallow-submodules")
    clone.git("remote", "set-url", "origin", f"{server}/work")
    monkeypatch.setenv("DEVBENCH_TOKEN", TOKEN)
    recipe = Recipe(clone.root, base, "env > variables; cp third*/source program")
    before = snapshot(clone.root)

    with pytest.raises(BuildError, match=r"(?s)Cannot check out.*403"):
        fetch(recipe)
    credential = Credential(server, TOKEN)
    fetch(recipe, credential)

    assert program(recipe) == "old library"
    header = next(iter(credential.as_config().values())).split()[-1]
    kept = b"".join(data for data, _ in snapshot(cache_dir()).values())
    assert TOKEN.encode() not in kept
    assert header.encode() not in kept
    assert snapshot(clone.root) == before


def test_a_submodule_that_head_left_empty_stays_empty(repo, tmp_path):
    Repository(tmp_path / "library").commit({"source": ""})
    repo.git("submodule", "add", "../library")
    base = repo.commit()
    clone = repo.clone(tmp_path / "clone")
    assert program(Recipe(clone.root, base, "ls library > program")) == ""


def test_a_partial_clone_is_completed_from_its_remote(repo, recipe, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none")
    assert program(replace(recipe, folder=clone.root)) == "base"


def test_a_failed_build_gives_its_log_and_is_tried_afresh(recipe, tmp_path):
    steps = f"test ! -e left; touch left; echo no compiler; test -e {tmp_path}/cc | cat"
    recipe = replace(recipe, command=f"{steps}\n{recipe.command}")
    with pytest.raises(BuildError, match="status 1") as failure:
        program(recipe)
    assert failure.value.output == failure.value.log_file.read_text().strip() == "no compiler"
    (tmp_path / "cc").touch()
    assert program(recipe) == "base"


def test_jobs_that_want_one_base_build_it_once(recipe):
    slow = replace(recipe, command=f"sleep 0.2; {recipe.command}")
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(program, [slow] * 3)) == ["base"] * 3
    assert builds(recipe) == 1


def test_a_killed_job_takes_its_build_with_it_and_leaves_nothing_that_counts(recipe, tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    hang = f"echo half > source; test -e {tmp_path}/go || sleep 600 > {pipe}; git checkout source"
    recipe = replace(recipe, command=f"test $(cat source) = base; {hang}; {recipe.command}")
    imports = "from pathlib import PosixPath; from devbench.payloads.building import *"
    job = subprocess.Popen([sys.executable, "-c", f"{imports}; built({recipe!r}).__enter__()"])
    with pipe.open() as held_by_the_build:
        job.kill()
        job.wait()
        assert held_by_the_build.read() == ""
    (tmp_path / "go").touch()
    assert program(recipe) == "base"


def test_the_least_recently_used_go_when_room_is_short_but_none_in_use(recipe, monkeypatch):
    monkeypatch.setattr(building, "MAX_BYTES", 1)
    with built(recipe) as in_use:
        with built(replace(recipe, command="true")) as idle:
            pass
        with built(replace(recipe, command=":")):
            assert (in_use.top.exists(), idle.top.exists()) == (True, False)
