import pytest

from devbench.devices.protocol import AppOptions, DeviceError
from tests.devices.android.apps.builds import level
from tests.devices.android.bench import once
from tests.rig.phones.apps import App, Benchmarks

APP = "com.example.app"
PROFILED = AppOptions(compile="baseline-profile")
WITH_PROFILE = {"baseline_profile": True, "profile_installer": True}


@pytest.mark.parametrize(
    ("mode", "phone_overrides"), [(None, False), ("none", False), (None, True)]
)
def test_no_runtime_image_makes_the_slower_build_look_faster(stage, android, mode, phone_overrides):
    """Only base would outlive its fork by 5 s, if it were stopped 3 s after its first frame."""
    if phone_overrides:
        android.quirk("compile", "filter=verify")
    sides = stage(App(ms=2100)), stage(App(ms=1900))
    base, head = (once(side, app=AppOptions(compile=mode)) for side in sides)
    assert level(head) / level(base) == pytest.approx(0.9, abs=0.01)
    assert ["as `verify`, not `speed`" in note for note in head.notes] == [True] * phone_overrides


def test_a_baseline_profile_is_compiled_and_an_app_without_one_is_measured_as_it_is(stage, android):
    assert once(stage(App(**WITH_PROFILE)), app=PROFILED).notes == ()
    assert android.events("compile") == [f"compile {APP} speed-profile"]
    without = once(stage(App()), app=PROFILED)
    assert without.failure is None
    assert without.notes == ("my app.apk has no Baseline Profile, so it was not compiled.",)


def test_a_profile_that_cannot_be_installed_is_the_fault_of_who_can_mend_that(stage, android):
    for app, failure in [
        (App(baseline_profile=True), "add androidx.profileinstaller"),
        (App(**WITH_PROFILE, code="result=3"), "upgrade androidx.profileinstaller"),
        (App(**WITH_PROFILE, code="crash NoCart"), "crashed: NoCart"),
    ]:
        assert failure in once(stage(app), app=PROFILED).failure
    android.quirk("no-autostart")
    with pytest.raises(DeviceError, match="Autostart"):
        once(stage(App(**WITH_PROFILE)), app=PROFILED)


def test_a_compiler_that_fails_gives_no_number(stage, android):
    android.quirk("compile", "echo Failure; exit")
    with pytest.raises(DeviceError, match=r"could not compile my app\.apk"):
        once(stage(App()))


def test_a_microbenchmark_is_compiled_and_a_macrobenchmark_compiles_unless_told(stage, android):
    stage.on_release("33")
    once(stage(Benchmarks(package="com.example.micro", code="micro sort")))
    assert android.events("compile") == ["compile com.example.micro speed"]
    macro = stage(App(), Benchmarks())
    once(macro, app=AppOptions(compile="speed"))
    assert android.events("compile", "uninstall")[1:] == [f"compile {APP} speed"]
    once(macro)
    assert android.events("compile", "uninstall")[2:] == [f"uninstall {APP}"]
