"""Payloads, and programs to put in them."""

import hashlib
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from devbench.results.payload import LocalPayload, Payload, PayloadFile


def payload_of(program, *, kind="binary", libraries=(), resources=None, in_place=False):
    """Each file or folder goes at the top of the payload, under its own name."""
    resources = resources or {}
    tops = {path.name: path for path in (program, *libraries, *resources.values())}
    entries = {
        str(name / path.relative_to(top)): path
        for name, top in zip(map(Path, tops), tops.values(), strict=True)
        for path in (top, *top.rglob("*"))
    }
    links = {name: str(path.readlink()) for name, path in entries.items() if path.is_symlink()}
    sources = {name: path for name, path in entries.items() if path.is_file() and name not in links}
    files = {
        name: PayloadFile(
            sha256=hashlib.sha256(path.read_bytes()).hexdigest(),
            size=path.stat().st_size,
            executable=os.access(path, os.X_OK),
        )
        for name, path in sources.items()
    }
    names = {name: path.name for name, path in resources.items()}
    payload = Payload(kind=kind, program=program.name, files=files, links=links, resources=names)
    return LocalPayload(payload, sources, program.parent, tops if in_place else None)


def write(path, contents, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    path.chmod(mode)
    return path


def compile_c(target, source, *options):
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    target.parent.mkdir(parents=True, exist_ok=True)
    argv = ["cc", "-o", target, "-x", "c", "-", "-x", "none", *options]
    subprocess.run(argv, input=source, text=True, check=True)
    return target


def processes_with(word):
    """The command lines of this machine's processes that hold a word."""
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "args"], capture_output=True, text=True)
    return [line for line in listing.stdout.splitlines() if word in line]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
