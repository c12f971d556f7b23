"""An iPhone may be somebody's own."""

import pytest

from devbench.devices.protocol import AppOptions, CancelledError, Command, DeviceError
from devbench.devices.selection import Inventory, Selector
from tests.devices.ios.test_device import launch_once, session, stage
from tests.devices.payloads import write
from tests.rig.iphones import script_app
from tests.rig.iphones.apps import BUNDLE_ID

ALLOWED = AppOptions(may_uninstall=True)
RESULTS = Command(app=ALLOWED, files=("Documents/*.json",))


@pytest.mark.parametrize("from_app_store", [[], [BUNDLE_ID]])
@pytest.mark.parametrize("tool", ["devicectl", "idb"])
def test_the_owners_copy_is_not_replaced(desk, tmp_path, tool, from_app_store):
    phone = desk.iphone(tool, from_app_store=from_app_store)
    phone.install(script_app(tmp_path / "own", "true"))
    for _ in range(2):
        with pytest.raises(DeviceError, match=r"did not install.*may-uninstall: true") as raised:
            launch_once(script_app(tmp_path, "true"))
    assert not raised.value.transient
    assert (len(phone.events("install")), phone.events("push")) == (1, [])


@pytest.mark.parametrize("tool", ["devicectl", "idb"])
def test_a_copy_that_was_replaced_by_leave_is_ours_from_then_on(desk, tmp_path, tool):
    desk.iphone(tool).install(script_app(tmp_path / "own", "true"))
    app = script_app(tmp_path, "echo ours")
    assert launch_once(app, Command(app=ALLOWED)).stdout == launch_once(app).stdout == b"ours\n"


def test_a_copy_that_was_installed_over_ours_is_the_owners(desk, tmp_path):
    phone, app = desk.iphone("devicectl"), script_app(tmp_path, "true")
    launch_once(app)
    phone.install(script_app(tmp_path / "own", "true"))
    with pytest.raises(DeviceError, match="did not install"):
        launch_once(app)


def test_a_first_install_that_was_cut_off_is_ours(desk, tmp_path):
    desk.iphone("devicectl", fail_once="install")
    app = script_app(tmp_path, "echo ours")
    with pytest.raises(DeviceError, match="cannot be reached"):
        launch_once(app)
    assert launch_once(app).stdout == b"ours\n"


def test_only_what_a_launch_wrote_is_read_and_no_other_file_is_lost(desk, tmp_path):
    phone = desk.iphone("devicectl")
    script = "echo same > Documents/result.json; echo more >> Documents/list.json"
    phone.install(app := script_app(tmp_path, script))
    documents = phone.container(BUNDLE_ID) / "Documents"
    diary, shared = (write(documents / name, "mine\n") for name in ("diary.json", "list.json"))
    for _ in range(2):
        files = launch_once(app, RESULTS).files
        assert files == {"Documents/result.json": b"same\n", "Documents/list.json": b"more\n"}
    assert (diary.read_text(), shared.read_text()) == ("mine\n", "mine\nmore\nmore\n")
    idle = launch_once(script_app(tmp_path, "true"), RESULTS)
    assert (idle.files, "did not change" in idle.notes[0]) == ({}, True)


def test_what_a_cancelled_launch_wrote_is_not_taken_for_the_owners(desk, tmp_path):
    desk.iphone("devicectl")
    app = script_app(tmp_path, 'echo same > Documents/r.json; echo wrote; sleep "$1"')
    with session() as device, pytest.raises(CancelledError):
        stage(device, app).launch(
            Command(
                ("300",), files=RESULTS.files, echo=lambda it: it == "wrote" and device.cancel()
            )
        )
    files = launch_once(app, Command(("0",), files=RESULTS.files)).files
    assert files == {"Documents/r.json": b"same\n"}


@pytest.mark.parametrize("sections", ["old", "new"])
def test_a_phone_on_wifi_is_taken_only_by_its_udid(desk, sections):
    wired, near = (desk.iphone("devicectl", sections=sections, wifi=it) for it in (False, True))
    selector = Selector(Inventory(), {"mine": near.udid}, ())

    def chosen(*selectors):
        return [target.info.id for target in selector.choose(selectors, "app")]

    assert chosen() == chosen("ios") == chosen("iPhone*") == [wired.udid]
    assert chosen(near.udid) == chosen("mine") == [near.udid]
