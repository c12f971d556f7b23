import pytest

from devbench.devices.protocol import DeviceError
from devbench.readers import UnusableOutputError, read_output
from devbench.system.errors import DevbenchError
from tests.devices.android.apps.builds import level, levels, reading
from tests.devices.android.bench import once, sleepers
from tests.rig.phones.apps import App, Benchmarks

AS_TOLD = Benchmarks(code='eval "$extra_do"')


def doing(staged, code, **command):
    return once(staged, args=("-e", "do", code), **command)


@pytest.mark.parametrize("sdk", ["28", "29"])
def test_macrobenchmarks_file_is_pulled_from_where_the_release_has_it(stage, android, sdk):
    stage.on_release(sdk)
    launch = once(stage(App(), Benchmarks(key="debug")))
    assert levels(launch) == {"Benchmarks.startup timeToInitialDisplayMs": [400] * 3}
    assert android.running == []


def test_a_microbenchmark_is_one_apk(stage):
    launch = once(stage(Benchmarks(code="micro sort", ms=1200)))
    assert levels(launch) == {"Benchmarks.sort": [1200] * 3}


def test_tests_in_the_apps_process_need_its_key(stage):
    tests = {"target": "com.example.app", "code": "micro sort"}
    assert level(once(stage(App(), Benchmarks(**tests)))) == 400
    failure = once(stage(App(), Benchmarks(**tests, key="debug"))).failure
    assert failure.startswith("could not run its tests: Permission Denial")
    assert failure.endswith("does not have a signature matching the target com.example.app")


def test_an_app_that_macrobenchmark_reinstalled_is_still_ours_and_has_its_grants(stage, android):
    """https://github.com/android/nowinandroid/pull/733"""
    stage.on_release("33")
    code = """
        for name in startup scroll; do
            macro $name com.example.app
            until package=com.example.app is_granted CAMERA; do sleep 0.05; done
        done
    """
    app = App(permissions=("android.permission.CAMERA",))
    staged = stage(app, Benchmarks(code=code))
    assert len(levels(once(staged, timeout=30))) == 2
    assert len(levels(once(staged, timeout=30))) == 2
    assert not [line for line in android.phone.processes() if "pm path" in line]


def test_tests_that_fail_on_a_phone_that_denies_input_are_not_the_authors_fault(stage, android):
    android.quirk("restricted")
    staged = stage(App(), AS_TOLD)
    assert level(doing(staged, "micro sort")) == 400
    with pytest.raises(DeviceError, match=r"USB debugging \(Security settings\)"):
        doing(staged, "micro sort; failing scroll 'No list'")


def test_failed_tests_are_named_and_an_old_file_is_ignored(stage, android):
    """Some tests yield no metrics while others pass.

    https://github.com/android/performance-samples/issues/268
    """
    android.quirk("keeps-files")
    staged = stage(App(), AS_TOLD)
    doing(staged, "micro scroll; micro sort")
    with pytest.raises(UnusableOutputError, match=r"Benchmarks\.scroll: No list"):
        reading(doing(staged, "failing scroll 'No list'"))
    launch = doing(staged, "failing scroll 'No list'; micro sort", logcat=True)
    assert levels(launch) == {"Benchmarks.sort": [400] * 3}
    texts = [data.decode() for data in launch.files.values()]
    assert read_output(texts).errors == {"Benchmarks.scroll": "No list"}


def test_a_test_that_crashes_the_runner_spares_those_before_it(stage):
    launch = doing(stage(AS_TOLD), "micro sort; report hash 1; crash java.lang.OutOfMemoryError")
    assert list(levels(launch)) == ["Benchmarks.sort"]
    assert reading(launch).errors == {"Benchmarks.hash": "Process crashed."}
    assert b"OutOfMemoryError" in launch.logcat


def test_a_run_that_does_not_end_well_is_no_number(stage, android):
    staged = stage(App(), AS_TOLD)
    assert doing(staged, ":").failure == "ran no test (check the filters in `args`)"
    assert doing(staged, "micro sort; exit").failure.endswith("ended before they did")
    hung = doing(staged, "macro a com.example.app; setsid sleep 600 & sleep 600", timeout=0.5)
    assert hung.failure.endswith("its timeout of 0.5 s")
    assert hung.timed_out
    assert (sleepers(android.phone), android.running) == ([], [])
    with pytest.raises(DeviceError, match="own services crashed"):
        doing(staged, "echo INSTRUMENTATION_ABORTED: System has crashed.; exit")


def test_what_cannot_work_is_refused_with_what_can(stage):
    for apks, message in [
        ((Benchmarks(), App()), "tests.apk holds no tests"),
        ((Benchmarks(), Benchmarks(version=2)), "are both com.example.benchmark"),
        ((Benchmarks(target="com.example.app"),), "Give that app as `apk`"),
    ]:
        with pytest.raises(DevbenchError, match=message):
            stage(*apks)
    staged = stage(App(), Benchmarks())
    for args, message in [
        (("class", "a.B"), "cannot take 'class'"),
        (("-e", "class"), "cannot take '-e'"),
        (("-e", "additionalTestOutputDir", "/sdcard"), "Remove it"),
    ]:
        with pytest.raises(DevbenchError, match=message):
            once(staged, args=args)
