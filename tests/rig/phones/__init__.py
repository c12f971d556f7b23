"""Test phones: a real adb server, and for each phone a real adbd with mksh and toybox in a sandbox.

Only Android's services, in `bin/`, are stand-ins. Import the fixture into a conftest.py:

    from tests.rig.phones import lab  # noqa: F401

    def test_something(lab):
        phone = lab.phone(model="Pixel 8", serial="PIXEL8")
        subprocess.run(["devbench", "devices"], env={**os.environ, **lab.env})

Unlike a phone, these run the test machine's own programs: its CPU, and its glibc.
"""

from pathlib import Path

import pytest

from tests.rig import needs
from tests.rig.phones.phone import Phone
from tests.rig.phones.server import Lab

__all__ = ["DEBUGGERD", "Lab", "Phone", "lab"]

DEBUGGERD = Path(__file__).with_name("debuggerd.c")
"""Compile it into a program, to have its crashes logged."""


@pytest.fixture
def lab(tmp_path_factory, monkeypatch):
    """An adb server with no phones yet. This process and its children find it by `lab.env`."""
    needs.isolation()
    with Lab(needs.rig("phones"), tmp_path_factory.mktemp("lab")) as running:
        for name, value in running.env.items():
            monkeypatch.setenv(name, value)
        yield running
