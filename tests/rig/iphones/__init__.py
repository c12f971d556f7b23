"""Test iPhones: folders in which a real process plays the app.

The real `idb` client reaches one through a stand-in companion, and `xcrun` is a stand-in. Import
the fixture into a conftest.py:

    from tests.rig.iphones import desk  # noqa: F401

    def test_something(desk):
        phone = desk.iphone("devicectl")  # or "idb"; this process and its children now find it

These show that devbench speaks the tools' languages. They cannot show what a phone does.
"""

import atexit
import functools
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.rig.iphones.apps import make_app, script_app, zip_app
from tests.rig.iphones.phone import IPhone

__all__ = ["Desk", "IPhone", "desk", "make_app", "script_app", "zip_app"]

_WARM_IDB = Path(__file__).with_name("warm_idb.py")


class Desk(ExitStack):
    """A Mac whose `xcrun` has no devicectl until a phone needs it."""

    def __init__(self, folder, monkeypatch):
        super().__init__()
        self.folder, self._monkeypatch = folder, monkeypatch
        self.bin = folder / "bin"
        self.bin.mkdir()
        self._phones = 0
        others = [entry for entry in os.get_exec_path() if not shutil.which("idb", path=entry)]
        monkeypatch.setenv("PATH", os.pathsep.join([str(self.bin), *others]))
        self.tool("xcrun", "echo 'xcrun: error: unable to find utility \"devicectl\"' >&2; exit 72")

    def iphone(self, tool, *, remote=False, **state):
        """`tool` is idb, devicectl or both. A `remote` companion sends files over the wire."""
        self._phones += 1
        udid = f"00008110-{self._phones:016X}"
        version = "16.7" if tool == "idb" else "18.3"
        phone = IPhone.create(self.folder / "phones" / udid, **{"version": version} | state)
        self.callback(phone.end_all)
        if tool != "idb":
            self.install_xcode()
        if tool != "devicectl":
            from tests.rig.iphones.companion import serve

            self.install_idb()
            self._monkeypatch.setenv("IDB_COMPANION", self.enter_context(serve(phone, remote)))
        return phone

    def install_xcode(self):
        script = Path(__file__).with_name("xcrun.py")
        argv = [sys.executable, "-S", "-E", str(script), str(self.folder / "phones")]
        self.tool("xcrun", f'exec {shlex.join(argv)} "$@"')

    def install_idb(self, *, warm=True):
        argv = [str(Path(sys.executable).with_name("idb"))]
        if warm:
            argv = [sys.executable, "-S", "-E", str(_WARM_IDB), "call", _warm_idb()]
        self.tool("idb", f'exec {shlex.join(argv)} "$@"')

    def tool(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)


@functools.cache
def _warm_idb():
    """One for all the tests of this process. A socket's path must be short."""
    folder = tempfile.TemporaryDirectory(dir="/tmp")
    address = f"{folder.name}/idb"
    server = subprocess.Popen([sys.executable, _WARM_IDB, "serve", address], stdout=subprocess.PIPE)
    atexit.register(lambda: (server.kill(), server.communicate(), folder.cleanup()))
    assert server.stdout.readline(), "idb could not be loaded"
    return address


@pytest.fixture
def desk(tmp_path_factory, monkeypatch):
    with Desk(tmp_path_factory.mktemp("desk"), monkeypatch) as running:
        yield running
