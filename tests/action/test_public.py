"""Anyone can download a public repository's artifacts."""

import json
import re

import pytest

from devbench.action.serials import conceal, pseudonym
from tests.action.project import program, results_of
from tests.action.test_secrets import published
from tests.rig.phones import lab  # noqa: F401

SERIAL = "39111FDJH00ABC"


@pytest.mark.parametrize(
    ("private", "uploaded"),
    [
        (True, {"tracked", "nested", "asked for", "ignored", "linked", "vendor"}),
        (False, {"tracked", "nested", "asked for"}),
    ],
)
def test_only_what_is_public_already_is_uploaded(project, github, tmp_path, private, uploaded):
    github.private = private
    (tmp_path / "libvendor.so").write_text("vendor")
    resources = {name: name for name in ("a", "b", "d", "link")}
    resources["c"] = {"path": "c", "store": True}
    benchmark = {"binary": "bench", "resources": resources, "libraries": f"{tmp_path}/*.so"}
    config = json.dumps({"devices": "host", "benchmarks": {"b": benchmark}})
    files = {"devbench.yml": config, "a": "tracked", "d/e/f": "nested", ".gitignore": "/b\nc\nbig"}
    project.commit(100, files=files)
    for name, text in {"b": "ignored", "c": "asked for", "big": "linked"}.items():
        (project.git.folder / name).write_text(text)
    (project.git.folder / "link").symlink_to("big")
    project.push(config="devbench.yml")
    blobs = [data.decode() for name, data in github.stored("build")[0].files().items()]
    assert {text for text in blobs if "\n" not in text} == uploaded

    # Base's own are in the runner's cache, whatever head has by now.
    (tmp_path / "libvendor.so").write_text("newer")
    project.pull_request(130, config="devbench.yml")
    assert re.search(r"(?s)30% slower.*\d launches", project.comment)


def test_no_serial_is_stored_and_the_history_goes_on(project, github, lab):  # noqa: F811
    lab.phone(model="Pixel 8", serial=SERIAL)

    def measured(start, milliseconds, branch="main"):
        script = program(milliseconds).replace("/bin/sh", "/system/bin/sh")
        project.commit(branch=branch, files={"bench": script})
        job = project.job(start(), devices="android")
        job.environment = lab.env
        return job.play()

    measured(github.push, 100)
    assert any(SERIAL in text for text in published(github, []))
    github.private, earlier = False, list(github.artifacts)
    jobs = [measured(github.push, 100), measured(github.push, 100)]
    jobs.append(measured(lambda: github.pull_request(github.open_pull("topic")), 130, "topic"))
    assert "❌ 1 Regression" in project.comment
    assert "Not checked" not in project.comment
    github.artifacts[: len(earlier)] = []
    assert not [text for text in published(github, jobs) if SERIAL in text]
    (line,) = [line for line in results_of(jobs[-1]).history.lines if line.metric == "decode"]
    assert (line.device, line.levels) == (pseudonym(SERIAL), [100, 100, 100])


def test_a_phone_that_only_the_history_knows_is_concealed_too(tmp_path):
    line = {"device": "RETIRED1", "model": "Pixel 4"}
    host = {"device": "host-12345678", "model": "Xeon"}
    (tmp_path / "results.json").write_text(json.dumps({"history": {"lines": [line, host]}}))
    (tmp_path / "case-1-Pixel-10.0.0.2-5555-.log").write_text("[10.0.0.2:5555] ran")
    conceal(tmp_path, ["10.0.0.2:5555"])
    lines = json.loads((tmp_path / "results.json").read_text())["history"]["lines"]
    assert [line["device"] for line in lines] == [pseudonym("RETIRED1"), "host-12345678"]
    name = pseudonym("10.0.0.2:5555")
    assert (tmp_path / f"case-1-Pixel-{name}-.log").read_text() == f"[{name}] ran"
