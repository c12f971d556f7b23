"""Payloads, builds and the runner's cache."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from devbench.payloads import cache
from devbench.payloads.cache import sha256_of
from devbench.payloads.collecting import Checkout, Collector
from devbench.payloads.storing import write_build
from devbench.suite import expand, suite_from
from devbench.system.cache import cache_dir
from devbench.system.errors import DevbenchError

WEIGHTS = b"weights" * 1000
SHA256 = hashlib.sha256(WEIGHTS).hexdigest()


def collect(project, **keys):
    project.program()
    benchmark = keys if "app" in keys else {"binary": "bench", **keys}
    (variant,) = expand(suite_from({"benchmarks": {"a": benchmark}}, project.root))
    return variant, Collector(Checkout(project.root)).collect(variant)


def test_files_lie_side_by_side_under_their_own_names(project):
    for name in ("lib/libx.so", "a/config.json", "b/config.json", "tok/.vocab", "tok/sub/merges"):
        project.write(name, name)
    (project.root / "tok/empty").mkdir()
    resources = {"a": "a/config.json", "b": "b/config.json", "tok": "tok/"}
    payload = collect(project, libraries="lib/*.so", resources=resources)[1].payload
    assert payload.resources == {"a": "config.json", "b": "b-config.json", "tok": "tok"}
    assert set(payload.files) == {
        *("bench", "libx.so", "config.json", "b-config.json", "tok/.vocab", "tok/sub/merges")
    }
    assert payload.folders == ["tok/empty"]


def test_an_app_keeps_its_links_and_modes(project):
    project.program(name="A.app/Versions/1/A")
    (project.root / "A.app/A").symlink_to("Versions/1/A")
    payload = collect(project, app="A.app")[1].payload
    assert payload.links == {"A.app/A": "Versions/1/A"}
    assert payload.files["A.app/Versions/1/A"].executable


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"binary": "build/nope"}, r"binary: there is no .*build/nope\. Build or fetch it first"),
        ({"binary": "loop"}, "is not a file"),
        ({"libraries": "*.so"}, "libraries: no file matches"),
        ({"resources": {"m": "loop"}}, "a link to a folder that holds it"),
        ({"resources": {"m": {"path": "bench", "sha256": SHA256}}}, "does not have this sha256"),
    ],
)
def test_a_path_that_is_wrong_is_named(project, keys, message):
    (project.root / "loop").mkdir()
    (project.root / "loop/again").symlink_to(".")
    with pytest.raises(DevbenchError, match=message):
        collect(project, **keys)


@pytest.mark.parametrize(
    ("path", "size", "store", "held"),
    [
        ("model", 100, None, True),
        ("model", 100, False, False),
        ("model", 50_000_001, None, False),
        ("model", 50_000_001, True, True),
        ("../model", 100, None, False),
        ("../model", 100, True, True),
    ],
)
def test_a_build_holds_small_resources_of_the_workspace_and_the_cache_the_rest(
    project, path, size, store, held
):
    os.truncate(project.write(path, "model"), size)
    item = collect(project, resources={"m": {"path": path, "store": store}})
    build = write_build([item], project.root / "out", project.root, None)
    sha256 = item[1].payload.files["model"].sha256
    assert build.blob(sha256).exists() == held
    assert (cache.find(sha256) is None) == held


def test_a_big_file_is_hashed_again_only_when_it_has_changed(project):
    path = project.write("model", "a")
    os.truncate(path, 9 << 20)
    first, times = sha256_of(path), path.stat()
    (memo,) = (cache_dir() / "hashes").iterdir()
    memo.write_text(memo.read_text().replace(first, "f" * 64))
    assert sha256_of(path) == "f" * 64

    with path.open("r+b") as file:
        file.write(b"b")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert sha256_of(path) == hashlib.sha256(path.read_bytes()).hexdigest() != first


def test_the_cache_drops_what_is_damaged_or_long_unused(project):
    source = project.root / "model"
    source.write_bytes(WEIGHTS)
    cache.keep({SHA256: source})
    cached = cache.find(SHA256)
    cached.write_bytes(b"damaged")
    assert cache.find(SHA256) is None

    os.utime(cached.parent, (0, 0))
    cache.keep({hashlib.sha256(b"x").hexdigest(): project.write("other", "x")})
    assert not cached.exists()


@pytest.fixture
def server():
    """Answers each request with the next of `server.replies`: a status, and the bytes it sends."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = httpd.replies.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(WEIGHTS)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        httpd.url = f"http://127.0.0.1:{httpd.server_port}/tiny%20model.gguf?token=secret"
        yield httpd
        httpd.shutdown()


def test_a_url_is_downloaded_once_and_a_cut_download_is_tried_again(project, server):
    server.replies = [(200, WEIGHTS[:10]), (200, WEIGHTS)]
    for _ in range(2):
        item = collect(project, resources={"m": {"url": server.url, "sha256": SHA256}})
        assert item[1].sources["tiny model.gguf"].read_bytes() == WEIGHTS
    write_build([item], project.root / "out", project.root, None)
    assert "secret" not in (project.root / "out/manifest.json").read_text()


@pytest.mark.parametrize(
    ("reply", "message"),
    [((404, b""), "answered 404"), ((200, WEIGHTS.upper()), "has the SHA-256")],
)
def test_a_bad_download_is_named_and_never_cached(project, server, reply, message):
    server.replies = [reply]
    with pytest.raises(DevbenchError, match=message) as error:
        collect(project, resources={"m": {"url": server.url, "sha256": SHA256}})
    assert "secret" not in str(error.value)
    assert cache.find(SHA256) is None
