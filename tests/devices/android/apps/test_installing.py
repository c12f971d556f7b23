import pytest

from devbench.devices.protocol import AppOptions, CancelledError, DeviceError
from devbench.system.errors import DevbenchError
from tests.devices.android.apps.builds import Stager, level, levels
from tests.devices.android.bench import MB, STARTED, Bench, big, once, once_started
from tests.rig.phones.apps import App, Benchmarks

APP = "com.example.app"
ALLOWED = AppOptions(may_uninstall=True)


def test_the_stand_in_refuses_what_android_refuses(android):
    assert "INSTALL_FAILED_TEST_ONLY" in android.install(App(test_only=True))
    assert android.install(App(version=2, test_only=True), "-t") == "Success"
    assert "INSTALL_FAILED_VERSION_DOWNGRADE" in android.install(App(version=1), "-r", "-d")
    assert "INSTALL_FAILED_UPDATE_INCOMPATIBLE" in android.install(App(version=3, key="b"), "-r")


def installs(android, side):
    """Launch a side, and return what was done to the phone for that."""
    before = len(android.events("install", "uninstall"))
    once(side)
    return [event.split()[-1] for event in android.events("install", "uninstall")[before:]]


@pytest.mark.parametrize(
    ("head", "quirk", "expected"),
    [
        (App(ms=500, test_only=True), "none", ["update"]),
        (App(), "none", ["update"]),
        (App(version=2), "none", [APP, "fresh"]),
        (App(key="debug"), "none", [APP, "fresh"]),
        (App(ms=500), "no-clear", [APP, "fresh"]),
    ],
    ids=["updatable", "equal", "newer", "another key", "data cannot be cleared"],
)
def test_what_precedes_a_launch_is_the_same_whichever_side_ran_before(
    stage, android, head, quirk, expected
):
    android.quirk(quirk)
    base, head = stage(App()), stage(head)
    assert android.installed == []
    once(head)
    assert [installs(android, side) for side in (head, base, base, head)] == [expected] * 4
    assert android.running == []


@pytest.mark.parametrize(("sdk", "scans"), [("26", 2), ("30", 0)])
def test_an_update_finds_no_data_and_is_not_scanned(stage, android, sdk, scans):
    stage.on_release(sdk)
    code = """
        [ -e $data/starts ] || ((ms += 3000))
        echo >> $data/starts
        ((ms += 10 * $(wc -l < $data/starts)))
        is_granted CAMERA || front=com.android.permissioncontroller/.GrantPermissionsActivity
    """
    permissions = ("android.permission.CAMERA", "android.permission.INTERNET")
    staged = stage(App(code=code, permissions=permissions))
    assert [list(levels(once(staged)).values()) for _ in range(2)] == [[[420, 430]]] * 2
    assert (len(android.events("scan")), android.events("uninstall")) == (scans, [])


def test_a_side_that_cannot_be_installed_is_not_held_against_the_other(stage):
    base, head = stage(App()), stage(App(key=""))
    assert level(once(base)) == 400
    assert "sign it" in once(head).failure


def test_apps_that_cannot_be_installed_side_by_side_take_turns(stage):
    sides = [stage(App(package=f"com.example.{name}", authority="files")) for name in "ab"]
    assert [level(once(side)) for side in sides] == [400, 400]


def test_splits_are_installed_with_their_base_in_any_order(stage, android):
    stage.on_release("28")
    app, split = App(needs_splits=1), App(split="config.en")
    for staged in (stage(app, splits=[split]), stage(split, splits=[app])):
        assert level(once(staged)) == 400
    assert len(android.phone.shell(f"pm path {APP}").split()) == 2
    assert "list its splits in `apk`" in once(stage(app)).failure
    for first, others, message in [
        (split, [], "my app.apk is a split"),
        (app, [App(version=2)], "are both whole apps"),
        (app, [App(package="com.other", split="a")], "is a split of com.other"),
    ]:
        with pytest.raises(DevbenchError, match=message):
            stage(first, splits=others)


def test_an_install_that_only_looked_successful_is_found_out(stage, android):
    """Never measure head twice.

    https://github.com/NativePHP/mobile-air/pull/200
    """
    base, head = stage(App(version=1)), stage(App(version=2))
    once(head)
    android.quirk("install", "apk=${apk/0000/0001}")
    with pytest.raises(DeviceError, match="holds another build or none"):
        once(base)
    assert len(android.events("start")) == 3


def test_resources_can_be_read_after_a_swap_between_keys(stage):
    """Each runner has a debug key of its own.

    https://github.com/kushiemoon-dev/FLACidal-Mobile/pull/11
    """
    code = '[[ $(read_file "$extra_model" | tail -c 1) = "$key" ]] || ms=1000'
    base, head = (stage(App(key=key, code=code), model=big(key)) for key in "ab")
    for side in (base, head, base):
        assert level(once(side, args=("-e", "model", side.resources["model"]))) == 400


@pytest.mark.parametrize("only_its_data", [False, True])
def test_somebody_elses_app_is_left_alone_unless_allowed(android, phone, tmp_path, only_its_data):
    android.install(App())
    (android.data(APP) / "diary").touch()
    if only_its_data:
        phone.shell(f"pm uninstall -k {APP}")
    bench = Bench(phone, tmp_path)
    with bench.session(), pytest.raises(DeviceError, match="may-uninstall: true") as raised:
        once(Stager(bench)(App()))
    assert not raised.value.transient
    assert (android.data(APP) / "diary").exists()
    with bench.session():
        assert level(once(Stager(bench)(App(key="debug")), app=ALLOWED)) == 400
    assert android.installed == []


def test_a_copy_that_replaced_ours_is_not_ours(android, phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        staged = Stager(bench)(App())
        once(staged)
        android.install(App(version=9), "-r")
        with pytest.raises(DeviceError, match="did not install"):
            once(staged)
    assert android.installed == [APP]


def test_an_app_that_a_lost_run_left_is_still_known_as_ours(android, phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        once(Stager(bench)(App(), Benchmarks()))
        phone.unplug()
    phone.replug()
    assert len(android.installed) == 2
    Bench(phone, tmp_path).device.restore()
    assert android.installed == []


def test_an_install_that_went_through_after_a_cancel_is_ours(android, phone, tmp_path):
    android.quirk("install", STARTED)
    bench = Bench(phone, tmp_path)
    with bench.session(), once_started(phone, bench.device.cancel), pytest.raises(CancelledError):
        once(Stager(bench)(App()))
    android.mend("install")
    android.install(App())
    with Bench(phone, tmp_path).session() as bench:
        assert level(once(Stager(bench)(App(key="debug", ms=500)))) == 500


def test_the_app_that_a_cancelled_update_left_is_ours(android, phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        once(Stager(bench)(App()))
        android.quirk("install", STARTED)
        with once_started(phone, bench.device.cancel), pytest.raises(CancelledError):
            once(Stager(bench)(App(ms=500)))
    assert android.installed == []


def test_a_refused_apk_is_the_authors_failure_with_the_reason(stage, android):
    for app, reason in [
        (App(min_sdk=99), "INSTALL_FAILED_OLDER_SDK: Requires newer sdk version #99"),
        (App(abi="mips"), "INSTALL_FAILED_NO_MATCHING_ABIS"),
        (App(key=""), "(sign it; a debug key will do)"),
    ]:
        failure = once(stage(app)).failure
        assert failure.startswith("could not be installed from my app.apk: ")
        assert reason in failure
    assert list((android.phone.tmp / "devbench/apps").iterdir()) == []


def test_a_phone_that_will_not_install_or_uninstall_is_at_fault(stage, android):
    staged = stage(App())
    for quirk, message, transient in [
        ('fail "INSTALL_FAILED_USER_RESTRICTED: Install canceled by user"', "via USB", False),
        ("echo 'cmd: Failure calling service package: Broken pipe'; exit 224", "Restart", True),
    ]:
        android.quirk("install", quirk)
        with pytest.raises(DeviceError, match=message) as raised:
            once(staged)
        assert raised.value.transient == transient
    android.mend("install")
    android.install(App())
    android.quirk("system-app")
    with pytest.raises(DeviceError, match=r"could not uninstall .*another applicationId"):
        once(staged, app=ALLOWED)


def test_a_full_phone_is_at_fault(stage, phone):
    staged = stage(App(code=":\n" + "#" * 30000))
    phone.fill(leave=16384)
    with pytest.raises(DeviceError, match="is full: it has no room to install"):
        once(staged)
    phone.fill(leave=4 * MB)
    with pytest.raises(DeviceError, match="is full: the app ran out of space"):
        once(stage(App(code="cat /dev/zero > $data/hoard")))


def test_after_a_reboot_in_a_start_the_app_is_installed_again_and_removed(android, phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        staged = Stager(bench)(App(code=f"[ -e /rig/once ] || {{ touch /rig/once; {STARTED}; }}"))
        with once_started(phone, phone.reboot), pytest.raises(DeviceError) as raised:
            once(staged)
        assert raised.value.transient
        bench.device.recover()
        assert level(once(staged)) == 400
    assert android.installed == []


def test_only_a_run_of_the_same_app_removes_what_a_lost_run_left(android, phone, tmp_path, project):
    """The user may have installed that very build since."""
    with Bench(phone, tmp_path).session() as bench:
        once(Stager(bench)(App()))
        phone.unplug()
    phone.replug()
    android.install(App(), "-r")
    assert project.devbench("doctor", "--device", "android").status == 0
    with Bench(phone, tmp_path).session() as bench:
        bench.run("true")
    assert android.installed == [APP]
    with Bench(phone, tmp_path).session() as bench:
        once(Stager(bench)(App()))
    assert android.installed == []
