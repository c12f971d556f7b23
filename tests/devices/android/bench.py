"""Payloads, and a phone's `Device` to launch them on."""

import hashlib
import itertools
import threading
from contextlib import contextmanager

from devbench.devices.android import discover
from devbench.devices.android.cache import LINKED_FROM
from devbench.devices.protocol import Command, Preparation
from devbench.results.payload import LocalPayload, Payload, PayloadFile
from tests.rig.phones.ports import wait_until

MB = 2**20
_folders = itertools.count()


def big(letter):
    """The contents of a resource that is linked, not copied."""
    return letter.encode() * LINKED_FROM


def payload(folder, program, files=None, resources=None, name="bench", **fields):
    """`program` is the bytes of a file, or the text of a shell script. No file is executable."""
    folder = folder / f"payload{next(_folders)}"
    folder.mkdir()
    contents = {name: program if isinstance(program, bytes) else f"#!/system/bin/sh\n{program}\n"}
    described, sources = {}, {}
    for number, (path, data) in enumerate((contents | (files or {})).items()):
        data = data if isinstance(data, bytes) else data.encode()
        sources[path] = folder / str(number)
        sources[path].write_bytes(data)
        described[path] = PayloadFile(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
    whole = Payload(program=name, files=described, resources=resources or {}, **fields)
    return LocalPayload(whole, sources, folder)


class Bench:
    def __init__(self, phone, folder):
        self.phone, self.folder = phone, folder
        (attached,) = [each for each in discover() if each.address == phone.address]
        self.device = attached.connect()

    @contextmanager
    def session(self, **preparation):
        with self.device.session(Preparation(**preparation)) as self.notes:
            yield self

    def stage(self, program, files=None, resources=None, **fields):
        return self.device.stage(payload(self.folder, program, files, resources, **fields))

    def stage_model(self, contents, program="cksum < model.bin"):
        return self.stage(program, {"model.bin": contents}, {"model": "model.bin"})

    def run(self, program, **command):
        return once(self.stage(program), **command)


def once(staged, **command):
    (launch,) = staged.launch(Command(**command))
    return launch


def cached(phone):
    """Each file of the phone's cache, with an inode that a second push would change."""
    return {path.name: path.stat().st_ino for path in (phone.tmp / "devbench/cache").iterdir()}


def sleepers(phone):
    return [line for line in phone.processes() if line.endswith("sleep 600")]


STARTED = "touch /rig/started; sleep 600"


@contextmanager
def once_started(phone, mishap):
    """Call `mishap` from another thread when a program has come to `STARTED`."""

    def wait():
        wait_until((phone.state / "started").exists, "the program to start")
        (phone.state / "started").unlink()
        mishap()

    thread = threading.Thread(target=wait)
    thread.start()
    try:
        yield
    finally:
        thread.join()
