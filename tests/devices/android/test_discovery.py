import os
from pathlib import Path

import pytest

from devbench.devices.android import discover
from devbench.devices.android.server import Server
from devbench.devices.protocol import DeviceError
from devbench.system.errors import DevbenchError
from tests.rig.phones.ports import wait_until


def test_each_state_has_its_own_remedy_with_the_serial(lab):
    """A phone that is offline or unauthorized is not taken for no phone.

    https://github.com/flutter/flutter/issues/176352
    """
    ready, offline, unauthorized = (lab.phone(serial=serial) for serial in "ABC")
    discover()
    offline.go_offline()
    unauthorized.unauthorize()
    a, b, c = discover()
    assert (a.state, a.problem, a.address) == ("ready", None, ready.address)
    assert (a.info.model, a.info.os, a.info.emulator) == ("Pixel 8", "Android 14", False)
    assert (b.state, b.info.model) == ("offline", "Pixel 8")
    assert "(B) is offline" in b.problem.cause
    assert "adb reconnect" in b.problem.remedy
    assert c.state == "unauthorized"
    assert "(C) has not authorized" in c.problem.cause
    assert "Allow USB debugging" in c.problem.remedy


def test_a_phone_is_the_same_after_a_reboot_a_drain_or_on_another_port(lab, phone):
    """Nothing that changes between boots is part of a device's identity.

    https://github.com/folo-rs/folo/pull/429
    """
    (before,) = discover()
    phone.drain(40)
    phone.reboot()
    assert [each.info for each in discover()] == [before.info]
    lab.adb("connect", f"localhost:{phone.port}")
    assert [each.info for each in discover()] == [before.info]
    phone.unplug()
    (after,) = discover()
    assert after.address != before.address
    assert after.info == before.info


def test_two_phones_that_share_a_serial_are_both_listed(lab):
    lab.phone(serial="SAME")
    lab.phone(serial="SAME")
    assert len({each.info.id for each in discover()}) == 2


def test_emulators_and_old_phones_are_named(lab):
    emulator = lab.phone(serial="EMULATOR35X1X4X0", properties={"ro.boot.qemu": "1"})
    lab.phone(properties={"ro.build.version.sdk": "25", "ro.build.version.release": "7.1"})
    virtual, old = discover()
    assert (virtual.info.id, virtual.info.emulator) == (emulator.address, True)
    assert (old.state, old.problem.remedy) == (
        "unsupported",
        "Use a phone with Android 8 or later.",
    )


def test_a_stalled_server_is_a_device_error(lab, impatient):
    """It has a deadline and a remedy, and no traceback.

    https://github.com/openatx/adbutils/pull/124
    """
    lab.stall_server()
    with pytest.raises(DeviceError, match=f"{lab.port} has stalled.*adb start-server"):
        discover()


@pytest.mark.parametrize(
    ("variables", "address", "local"),
    [
        ({}, ("127.0.0.1", 5037), True),
        ({"ANDROID_ADB_SERVER_PORT": "99"}, ("127.0.0.1", 99), True),
        ({"ANDROID_ADB_SERVER_ADDRESS": "lab.example"}, ("lab.example", 5037), False),
        ({"ANDROID_ADB_SERVER_ADDRESS": "::1"}, ("::1", 5037), False),
        ({"ADB_SERVER_SOCKET": "tcp:7", "ANDROID_ADB_SERVER_PORT": "9"}, ("127.0.0.1", 7), True),
        ({"ADB_SERVER_SOCKET": "tcp:127.0.0.1:7"}, ("127.0.0.1", 7), False),
        ({"ADB_SERVER_SOCKET": "localfilesystem:/run/adb"}, "/run/adb", True),
    ],
)
def test_adbs_variables_mean_what_they_do_to_adb(monkeypatch, variables, address, local):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    server = Server.from_environment()
    assert (server.address, server.local) == (address, local)


@pytest.mark.parametrize("port", ["adb", "0", "70000"])
def test_a_bad_port_is_bad_input(monkeypatch, port):
    monkeypatch.setenv("ANDROID_ADB_SERVER_PORT", port)
    with pytest.raises(DevbenchError, match="from 1 to 65535"):
        Server.from_environment()


def test_a_remote_server_is_used_but_never_started(lab, phone, monkeypatch):
    monkeypatch.setenv("ADB_SERVER_SOCKET", f"tcp:127.0.0.1:{lab.port}")
    assert len(discover()) == 1
    lab.kill_server()
    with pytest.raises(DeviceError, match="No adb server can be reached"):
        discover()


def test_without_adb_the_remedy_is_to_install_it(lab, monkeypatch, tmp_path):
    lab.kill_server()
    monkeypatch.setenv("ADBUTILS_ADB_PATH", str(tmp_path / "adb"))
    with pytest.raises(DeviceError, match=r"none could be started.*apt install adb"):
        discover()


def test_a_server_that_we_start_has_nothing_of_the_jobs(lab, monkeypatch, tmp_path):
    lab.kill_server()
    socket = f"localfilesystem:{tmp_path}/adb"
    variables = {"GITHUB_TOKEN": "secret", "RUNNER_TRACKING_ID": "secret", "HOME": str(tmp_path)}
    for name, value in {**variables, "TMPDIR": str(tmp_path), "ADB_SERVER_SOCKET": socket}.items():
        monkeypatch.setenv(name, value)

    assert discover() == []

    (server,) = [
        process
        for process in Path("/proc").glob("[0-9]*")
        if socket.encode() in read_if_alive(process / "cmdline")
    ]
    try:
        assert b"secret" not in (server / "environ").read_bytes()
        assert os.getsid(int(server.name)) != os.getsid(0)
    finally:
        os.kill(int(server.name), 9)
        wait_until(lambda: not read_if_alive(server / "cmdline"), "the server to end")


def read_if_alive(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""
