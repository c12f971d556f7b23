"""From a slower build to the function in the comment, with the real `perf`."""

import json
import os
import re
import resource
import shutil
import subprocess
import sys

import pytest

from devbench.devices.host import profiler
from tests.rig import needs
from tests.rig.phones import lab  # noqa: F401
from tests.user import reports

ROUNDS = "1000"
GOOGLE = ["--benchmark_min_time=0.05", "--benchmark_format=json"]


@pytest.fixture
def builds(project, monkeypatch):
    """Pairs two of the rig's builds of ten functions, and returns what `devbench run` said."""
    rig = needs.rig("perf")
    monkeypatch.setenv("PATH", f"{rig / 'bin'}{os.pathsep}{os.environ['PATH']}")

    def paired(head, *args, base="base", program="work", device="host", strip=False, **keys):
        keys = {"binary": program, "libraries": "lib*.so*", "args": ROUNDS} | keys
        for folder, build in (("old", base), (".", head)):
            shutil.copytree(rig / build, project.root / folder, dirs_exist_ok=True)
            config = {"devices": device, "threshold": "3%", "benchmarks": {"engine": keys}}
            project.write(f"{folder}/devbench.yml", json.dumps(config))
            if strip:
                shutil.copytree(rig / build, project.root / folder / "unstripped")
                subprocess.run(["strip", program], cwd=project.root / folder, check=True)
        stored = "--config", "old/devbench.yml", "--launches", "1"
        assert project.devbench("run", *stored, "--out", "base").status == 0
        shutil.rmtree(project.root / "old")
        return project.against_baseline("--budget", "1m", *args)

    return paired


def named(ran, metric="latency"):
    return [growth["name"] for growth in ran.row(metric)["grew"] or ()]


def comment(project):
    return project.devbench("compare", "devbench-out", "--format", "markdown").out


def test_the_function_that_grew_is_named_though_it_is_not_the_hottest(builds, project):
    ran = builds("slower")
    assert named(ran)[0] == "engine::normalize"
    assert re.search(r"time went to.*`engine::normalize`", comment(project), re.DOTALL)
    (profile,) = project.results()["results"][0]["profiles"]
    for path in profile["files"]:
        assert json.loads((project.root / "devbench-out" / path).read_text())["profiles"]
    assert len(profile["files"]) == 2
    again = project.against_baseline("--resume", "devbench-out", "--out", "again")
    assert named(again) == named(ran)
    assert (project.root / "again" / profile["files"][0]).exists()


def test_a_function_in_a_library_is_named_on_a_phone(builds, lab):  # noqa: F811
    lab.phone().let_sample()
    assert named(builds("slower-library", device="android"))[0] == "engine::quantize"


@pytest.mark.thorough
def test_google_benchmark_is_profiled_for_its_slow_entry_and_by_the_iteration(builds, project):
    # A busy machine disturbs the CPU time less than the real time.
    gates = {"*": {"gate": False}, "BM_infer cpu_time": {"gate": True}}
    ran = builds("slower", program="google", args=GOOGLE, metrics=gates)
    assert named(ran, "BM_infer cpu_time")[0] == "engine::normalize"
    assert "own CPU time in an iteration" in comment(project)


@pytest.mark.thorough
def test_a_renamed_or_inlined_function_is_no_cause(builds):
    assert named(builds("reshaped")) == ["engine::normalize"]


@pytest.mark.thorough
def test_time_that_is_not_on_the_cpu_is_said_to_be_so(builds, project):
    assert builds("waiting", args="300").row("latency")["verdict"] == "regressed"
    assert "the time is not on the CPU" in comment(project)


@pytest.mark.parametrize("symbols", [pytest.param([], marks=pytest.mark.thorough), ["unstripped"]])
def test_symbols_name_a_stripped_program_for_base_too(builds, project, symbols):
    ran = builds("slower", strip=True, symbols=symbols)
    assert named(ran)[:1] == ["engine::normalize" if symbols else "[work]"]
    assert ("give the unstripped files as `symbols`" in comment(project)) == (not symbols)


def test_with_no_profiler_a_note_says_so_and_keep_still_fills_the_bundle(project, monkeypatch):
    for folder, value in (("old", 100.1), (".", 130.1)):
        project.program(f"echo {value} > run.etdump", reports(value), name=f"{folder}/bench")
        project.config("keep: '*.etdump'", name=f"{folder}/devbench.yml")
    project.program("echo 'No permission to enable cpu-clock' >&2", "exit 1", name="tools/perf")
    monkeypatch.setenv("PATH", f"{project.root / 'tools'}{os.pathsep}{os.environ['PATH']}")
    ran = project.devbench("run", "--base-dir", "old")
    assert (ran.status, "1 Regression" in ran.prose, "There is no profile" in ran.prose) == (
        0,
        True,
        True,
    )
    kept = sorted((project.root / "devbench-out/profiles").rglob("*.etdump"))
    assert [(path.parent.name, path.read_text()) for path in kept] == [
        ("base", "100.1\n"),
        ("head", "130.1\n"),
    ]


MODEL = """
import sys, numpy as np, onnxruntime as ort
options = ort.SessionOptions()
options.enable_profiling, options.intra_op_num_threads = True, 1
options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
session = ort.InferenceSession(sys.argv[1], options)
for _ in range(9):
    (y,) = session.run(None, {"x": np.linspace(-1, 1, 256 * 256, dtype="f4").reshape(256, 256)})
np.save("y.npy", y)
session.end_profiling()
"""


def write_model(path, layers, *, repeats=1, scale=1.0):
    """Layers of MatMul and Tanh; and then a Softmax, which is worked out `repeats` times."""
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper, save

    weights = (np.random.default_rng(0).normal(size=(256, 256)) / 16 * scale).astype("f4")
    nodes, last = [], "x"
    for n in range(layers):
        nodes += [helper.make_node("MatMul", [last, "w"], [f"m{n}"])]
        nodes += [helper.make_node("Tanh", [f"m{n}"], [last := f"t{n}"])]
    nodes += [helper.make_node("Softmax", [last], [f"s{n}"]) for n in range(repeats)]
    nodes += [helper.make_node("Identity", [f"s{repeats - 1}"], ["y"])]
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [256, 256]) for name in "xy")
    graph = helper.make_graph(nodes, "g", [x], [y], [numpy_helper.from_array(weights, "w")])
    path.parent.mkdir(exist_ok=True)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def onnx_runtime(project, *args, **head):
    for folder, changes in (("old", {}), (".", head)):
        write_model(project.root / folder / "m.onnx", **{"layers": 2} | changes)
        project.write(f"{folder}/run.py", MODEL)
        keys = {"binary": sys.executable, "args": ["run.py", "m.onnx"], "profile": "never"}
        keys |= {"results": "onnxruntime_profile*.json"}
        keys |= {"outputs": {"y": {"file": "y.npy", "tolerance": 1e-5}}}
        config = {"devices": "host", "benchmarks": {"net": keys}}
        project.write(f"{folder}/devbench.yml", json.dumps(config))
    return project.devbench("run", "--base-dir", "old", "--format", "json", *args)


def test_onnx_runtime_with_a_heavier_operator_names_it_and_its_last_bits_pass(project):
    ran = onnx_runtime(project, repeats=60, scale=1 + 1e-6)
    assert (named(ran, "model_run")[0], ran.row("y")["verdict"]) == ("op Softmax", "unchanged")


@pytest.mark.thorough
def test_onnx_runtime_with_a_dropped_layer_is_regressed_and_not_praised(project):
    ran = onnx_runtime(project, "--launches", "8", layers=1)
    assert ran.row("y")["verdict"] == "regressed"
    assert ran.row("model_run")["verdict"] != "improved"


@pytest.mark.parametrize("cores", [1, 2, 4, 8])
def test_the_buffers_and_their_header_pages_fit_in_what_may_be_locked(monkeypatch, cores):
    limit = 8 * 2**20
    monkeypatch.setattr(resource, "getrlimit", lambda _: (limit, limit))
    monkeypatch.setattr(os, "cpu_count", lambda: cores)
    assert limit / 4 < cores * (profiler._buffer_bytes() + resource.getpagesize()) <= limit
