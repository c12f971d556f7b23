import subprocess

import pytest
from ruamel.yaml import YAML

from tests.rig.needs import ROOT
from tests.rig.phones import lab  # noqa: F401
from tests.user import reports


def written(project, name="devbench.yml"):
    return YAML(typ="safe").load(project.root / name)


def elf(project, name, machine, *strings):
    header = b"\x7fELF".ljust(18, b"\0") + machine.to_bytes(2, "little")
    project.write(name, "").write_bytes(header + b"\0".join([b"", *strings, b""]))


def test_what_it_writes_runs_on_the_attached_phone(project, lab):  # noqa: F811
    lab.phone(model="Pixel 8", serial="PIXEL8")
    subprocess.run(["git", "init", "-q", "-b", "trunk"], check=True)
    project.program('[ "$2" = "a: b" ] || exit 9', reports('$(cat "$1")'), name="build/bench")
    project.write("data/size.txt", "41")
    program = ("--resource", "data/size.txt", "--", project.root / "build/bench", "{size}", "a: b")
    assert "Pixel 8" in project.devbench("init", "--build", "make -j # all", *program).err

    row = project.devbench("run", "--launches", "1", "--format", "json").row()
    assert (row["device"], row["head"]) == ("Pixel 8", 41)
    assert written(project)["benchmarks"]["bench"]["binary"] == "build/bench"
    workflow = written(project, ".github/workflows/devbench.yml")
    assert workflow["on"]["push"]["branches"] == ["trunk"]
    assert workflow["jobs"]["bench"]["steps"][1]["with"] == {"build": "make -j # all"}
    assert written(project)["confirm"] == "20m"
    assert workflow["jobs"]["bench"]["runs-on"] == ["self-hosted", "android"]
    accepting = ".github/workflows/devbench-accept.yml"
    assert written(project, accepting) == written(project, ROOT / "examples/accepting" / accepting)


def test_it_lists_the_libraries_that_the_binary_needs(project, lab):  # noqa: F811
    elf(project, "build/bin/bench", 0xB7, b"/system/bin/linker64", b"libllama.so", b"libc.so")
    elf(project, "build/bin/libllama.so", 0xB7, b"libggml.so")
    elf(project, "build/lib/libggml.so", 0xB7)
    elf(project, "build/bin/libunused.so", 0xB7)
    ran = project.devbench("init", "build/bin/bench")
    config = written(project)
    assert config["devices"] == "android"
    assert config["benchmarks"]["bench"]["libraries"] == [
        "build/bin/libllama.so",
        "build/lib/libggml.so",
    ]
    assert "checkout will lack build/bin/bench" in ran.err


def test_a_program_that_fits_no_phone_is_set_to_the_host_and_it_says_so(project, lab):  # noqa: F811
    lab.phone()
    elf(project, "bench", 0xF3)
    assert "built for riscv64, which fits no phone" in project.devbench("init", "bench").err
    assert written(project)["devices"] == "host"


@pytest.mark.parametrize("there", ["devbench.yml", ".github/workflows/devbench.yml"])
def test_it_replaces_nothing_unless_forced(project, there):
    project.program()
    mine = project.write(there, "mine")
    assert "--force" in project.devbench("init", "--device", "host", "bench").err
    assert mine.read_text() == "mine"
    assert project.devbench("init", "--device", "host", "--force", "bench").status == 0
    assert "devbench" in mine.read_text()


def test_a_file_that_the_args_name_reaches_the_phone(project, lab):  # noqa: F811
    lab.phone(model="Pixel 8")
    project.program(reports('$(cat "${1#--size=}")'), name="build/bench")
    project.write("data/size.txt", "41")
    ran = project.devbench("init", "--", "build/bench", "--size=data/size.txt")
    assert "data/size.txt, so it is the resource {size}" in ran.err
    assert project.devbench("run", "--launches", "1", "--format", "json").row()["head"] == 41


@pytest.mark.parametrize(
    ("args", "rewritten", "resources"),
    [
        ("-m a/m.bin -d a/m.bin", "-m {m} -d {m}", {"m": "a/m.bin"}),
        ("-m a/m.bin,b/m.bin", "-m {m},{m_}", {"m": "a/m.bin", "m_": "b/m.bin"}),
        ("--dir a b/", "--dir {a} {b}", {"a": "a", "b": "b/"}),
        ("b -C . --in build -t 4 x= /dev/null --scratch /tmp", None, None),
        ("-o a/m.bin --benchmark_out=b/m.bin", None, None),
    ],
)
def test_only_inputs_become_resources(project, args, rewritten, resources):
    project.program(name="build/bench")
    project.write("a/m.bin", "a")
    project.write("b/m.bin", "b")
    project.devbench("init", "--device", "host", "--", "build/bench", *args.split())
    benchmark = written(project)["benchmarks"]["bench"]
    assert (benchmark["args"], benchmark.get("resources")) == (rewritten or args, resources)


@pytest.mark.parametrize(("given", "args"), [([], "-t {cores}"), (["-t", "2"], "-t 2")])
def test_it_pins_to_like_cores_with_as_many_threads(project, lab, given, args):  # noqa: F811
    elf(project, "llama-bench", 0xB7, b"/system/bin/linker64")
    project.devbench("init", "--", "llama-bench", *given)
    benchmark = written(project)["benchmarks"]["llama-bench"]
    assert (benchmark["cpus"], benchmark["args"]) == ("cluster", args)
