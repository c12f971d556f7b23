import shlex

import pytest

from devbench.devices.ios import discover
from devbench.devices.protocol import DeviceError
from tests.rig import needs

every_xcode = pytest.mark.parametrize("sections", ["old", "both", "new"])


def answer_with(desk, capture):
    """An `xcrun` that gives a real one's listing, and knows no other command."""
    copy = f'cp {shlex.quote(str(needs.shared(f"captures/{capture}")))} "$last"'
    desk.tool("xcrun", f'for last; do :; done; [ "$2" = list ] && {copy}')


def test_a_real_listing_is_read(desk):
    answer_with(desk, "devicectl-list-wired-ipad-joined.json")
    (ipad,) = discover()
    assert (ipad.address, ipad.state) == ("00001234-0001234A3C03401E", "ready")
    assert (ipad.info.kind, ipad.info.os, ipad.info.abi) == ("ios", "iOS 17.0", "arm64e")
    assert ipad.info.model.startswith("iPad Pro (11-inch)")


def test_a_real_empty_listing_is_no_phones(desk):
    answer_with(desk, "devicectl-list-empty.json")
    assert discover("devicectl") == []


def test_a_real_failure_is_not_taken_for_no_phones(desk):
    answer_with(desk, "devicectl-launch-failed.json")
    with pytest.raises(DeviceError, match=r"list devices` failed.*-10814"):
        discover()


@every_xcode
def test_each_bad_state_has_its_own_remedy(desk, sections):
    states = [{"locked": True}, {"paired": False}, {"developer_mode": False}, {"version": "16.7"}]
    phones = [desk.iphone("devicectl", sections=sections, **state) for state in states]
    found = discover()
    assert [phone.state for phone in found] == [
        "locked",
        "unpaired",
        "no developer mode",
        "too old",
    ]
    remedies = ["Auto-Lock", "Trust", "Developer Mode", "Install idb"]
    for phone, attached, remedy in zip(phones, found, remedies, strict=True):
        assert phone.udid in attached.problem.cause
        assert remedy in attached.problem.remedy


@every_xcode
def test_watches_simulators_and_phones_that_were_once_paired_are_not_listed(desk, sections):
    """https://github.com/expo/expo/pull/48001"""
    for state in ({"platform": "watchOS"}, {"reality": "simulated"}, {"plugged": False}):
        desk.iphone("devicectl", sections=sections, **state)
    here = desk.iphone("devicectl", sections=sections)
    (phone,) = discover()
    assert (phone.address, phone.state) == (here.udid, "ready")
    assert (phone.info.model, phone.info.os) == ("iPhone 15", "iOS 18.3")


def test_a_listing_of_an_unknown_shape_is_neither_a_ready_phone_nor_no_phones(desk):
    listing = '{"result": {"devices": [{"identifier": "A", "traits": {}}]}}'
    desk.tool("xcrun", f"for last; do :; done; echo '{listing}' > \"$last\"")
    with pytest.raises(DeviceError, match="format may have changed"):
        discover()


@pytest.mark.parametrize("xcrun", ["without Xcode", "absent"])
def test_a_missing_tool_is_an_error_only_when_it_was_asked_for(desk, monkeypatch, xcrun):
    if xcrun == "absent":
        monkeypatch.setenv("PATH", str(desk.folder))
    assert discover() == []
    with pytest.raises(DeviceError, match=r"devicectl, which this machine lacks.*Xcode 15"):
        discover("devicectl")
    with pytest.raises(DeviceError, match=r"idb, which this machine lacks.*fb-idb"):
        discover("idb")


def test_a_phone_too_old_for_devicectl_goes_to_idb_and_is_listed_once(desk):
    phone = desk.iphone("both", version="16.7")
    assert [(found.address, found.state) for found in discover()] == [(phone.udid, "ready")]


def test_a_companion_that_does_not_answer_is_listed_with_the_remedy(desk, monkeypatch):
    desk.install_idb()
    monkeypatch.setenv("IDB_COMPANION", str(desk.folder / "gone.sock"))
    (phone,) = discover()
    assert phone.state == "offline"
    assert "companion is running" in phone.problem.remedy


def test_idb_lists_each_phone_once_and_no_simulator(desk):
    """The real client keeps its targets in one folder for the whole machine, so this is canned."""
    phone = '{"name": "iPhone", "udid": "A", "type": "device", "os_version": "iOS 16.7"}'
    simulator = '{"name": "iPhone 15", "udid": "B", "type": "simulator", "state": "Booted"}'
    desk.tool("idb", f"printf '%s\\n' '{phone}' '{simulator}' '{phone}'")
    assert [(found.address, found.info.os) for found in discover()] == [("A", "iOS 16.7")]
