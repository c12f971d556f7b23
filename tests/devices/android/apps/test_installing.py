import pytest

from devbench.devices.protocol import AppOptions, CancelledError, DeviceError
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


def test_builds_swap_only_when_the_other_is_wanted(stage, android):
    base, head = stage(App(version=1, ms=400)), stage(App(version=2, ms=500, test_only=True))
    assert android.installed == []
    assert [level(once(side)) for side in (base, head, head, base)] == [400, 500, 500, 400]
    assert android.events("install") == [f"install {APP} {version}" for version in (1, 2, 1)]
    assert android.running == []


def test_equal_builds_swap_too_so_that_calibration_sees_what_that_costs(stage, android):
    for side in [stage(App()), stage(App())]:
        once(side)
    assert len(android.events("install")) == 2


@pytest.mark.parametrize("quirk", ["none", "no-clear"])
def test_a_launch_is_the_same_whether_or_not_an_install_came_before(stage, android, quirk):
    android.quirk(quirk)
    code = """
        [ -e $data/starts ] || ((ms += 3000))
        echo >> $data/starts
        ((ms += 10 * $(wc -l < $data/starts)))
        is_granted CAMERA || front=com.android.permissioncontroller/.GrantPermissionsActivity
    """
    permissions = ("android.permission.CAMERA", "android.permission.INTERNET")
    staged = stage(App(code=code, permissions=permissions))
    assert [list(levels(once(staged)).values()) for _ in range(2)] == [[[420, 430]]] * 2
    assert len(android.events("install")) == (2 if quirk == "no-clear" else 1)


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
