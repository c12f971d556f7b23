import pytest

from devbench.devices.android.apps import am
from devbench.devices.android.apps.crashes import find_crash
from devbench.devices.protocol import AppOptions, DeviceError
from devbench.system.errors import DevbenchError
from tests.devices.android.apps.builds import level, levels
from tests.devices.android.bench import once, sleepers
from tests.rig.phones.apps import App

MAIN = "com.example.app/com.example.ui.MainActivity"
AS_TOLD = App(code='eval "$extra_do"')


def doing(staged, code, **command):
    return once(staged, args=("--es", "do", code), **command)


def test_the_launcher_activity_is_timed_even_by_an_android_that_tells_no_state(stage, phone):
    stage.on_release("26")
    echoed = []
    launch = once(stage(App(debuggable=True)), echo=echoed.append)
    assert levels(launch) == {f"{MAIN} TotalTime": [400, 400]}
    assert launch.seconds is None
    assert "is debuggable" in launch.notes[0]
    assert echoed[0].startswith(f"adb -s {phone.address} shell 'am start -S -W -a ")
    assert "Status: ok" in echoed


def test_activity_names_what_is_opened(stage):
    staged = stage(App(launcher=False))

    def opening(activity):
        return once(staged, app=AppOptions(activity=activity))

    for name in (".ui.SearchActivity", "com.example.app/com.example.ui.SearchActivity"):
        assert list(levels(opening(name))) == [f"{MAIN.replace('Main', 'Search')} TotalTime"]
    assert opening(None).failure == "has no launcher activity (name one in `activity`)"
    assert opening("Cart").failure.startswith("has no activity named Cart (it has com.example.ui.")
    assert "not exported" in opening("PrivateActivity").failure


def test_a_crash_is_a_failure_with_its_own_lines_of_the_log(stage, android):
    staged = stage(AS_TOLD)
    for code in (
        "crash 'java.lang.IllegalStateException: no cart'; front=com.android.launcher3/.Home",
        "[ -e $data/ran ] || crash 'java.lang.IllegalStateException: no cart'; touch $data/ran",
    ):
        launch = doing(staged, code)
        assert launch.failure == "crashed: java.lang.IllegalStateException: no cart"
        assert launch.logcat.endswith(b"MainActivity.onCreate(MainActivity.kt:12)")
    assert level(doing(staged, "package=com.example.app2 crash Neighbour")) == 400
    assert android.running == []


def test_a_native_crash_is_found():
    lines = [
        "pid: 900, tid: 931, name: RenderThread  >>> com.example.app:gpu <<<",
        "uid: 10234",
        "signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0",
    ]
    log = "".join(f"01-01 12:00:00.000   950   950 F DEBUG   : {line}\n" for line in lines).encode()
    assert find_crash(log, ["com.example.app"]).cause == "signal 11 (SIGSEGV)"
    assert find_crash(log, ["com.example"]) is None


def test_what_is_not_a_timed_cold_start_is_no_number(stage):
    staged = stage(AS_TOLD)
    for code, failure in [
        ("ms=0", "was not timed by Android"),
        ("state=WARM", "did not start cold but WARM"),
        ("front=com.android.chrome/.Tab", "gave way to another app's com.android.chrome/.Tab"),
        ("[ -e $data/ran ] && ms=0; touch $data/ran", "was not timed by Android"),
    ]:
        assert doing(staged, code).failure.startswith(failure)


def test_a_start_that_am_gives_up_on_is_timed_by_the_log(stage, monkeypatch):
    monkeypatch.setattr(am, "START_SECONDS", 20)
    staged = stage(AS_TOLD)
    code = "echo >> $data/n; ((ms = 14000 + 10 * $(wc -l < $data/n)))"
    assert levels(doing(staged, code)) == {f"{MAIN} TotalTime": [14020, 14030]}
    assert doing(staged, "status=timeout").failure == "drew no frame in 20 s"


@pytest.mark.parametrize(
    ("logged", "times"),
    [
        (" for user 0: +1m2s5ms", (62005, 62005)),
        (": +12s0ms", (12000, 12000)),
        (": +900ms (total +13s40ms)", (900, 13040)),
    ],
)
def test_each_releases_line_for_the_first_frame_is_read(logged, times):
    log = f"I ActivityManager: Displayed a.bc/.Main: +1ms\nI Tag: Displayed a.b/.Main{logged}\n"
    assert am.displayed(log, "a.b") == times


def test_a_start_that_hangs_is_stopped(stage, android, monkeypatch):
    staged = stage(AS_TOLD)
    hung = doing(staged, "sleep 600", timeout=0.3)
    assert hung.timed_out
    assert hung.failure.endswith("its timeout of 0.3 s")
    assert (sleepers(android.phone), android.running) == ([], [])
    monkeypatch.setattr(am, "START_SECONDS", 0.3)
    assert doing(staged, "sleep 600").failure == "drew no frame in 0.3 s"


def test_results_may_be_the_log_and_files_of_the_timed_starts(stage):
    code = """
        echo >> $data/n; n=$(wc -l < $data/n); log drawn $n
        mkdir -p $media/out; echo $n >> $media/out/a.txt
    """
    launch = doing(stage(AS_TOLD), code, files=("out/*.txt",), logcat=True)
    assert launch.files == {"out/a.txt": b"2\n3\n"}
    assert [line[-7:] for line in launch.logcat.splitlines()[1:]] == [b"drawn 2", b"drawn 3"]


def test_what_cannot_work_is_refused_with_what_can(stage):
    staged = stage(App())
    for args, message in [
        (("model.bin",), "cannot take 'model.bin'"),
        (("-n", "com.other/.Main"), "cannot take '-n'.*`activity`"),
        (("--threads", "4"), "Unknown option: --threads.*-e NAME VALUE"),
    ]:
        with pytest.raises(DevbenchError, match=message):
            once(staged, args=args)


def test_a_lock_screen_is_dismissed_or_is_the_phones_fault(stage, android, monkeypatch):
    monkeypatch.setattr(am, "START_SECONDS", 20)
    staged = stage(AS_TOLD)
    android.quirk("keyguard")
    assert level(doing(staged, ":")) == 400
    for transient in (True, False):
        with pytest.raises(DeviceError, match=r"screen of .* is locked") as raised:
            doing(staged, "echo 1234 > /rig/quirks/keyguard")
        assert raised.value.transient == transient


def test_a_screen_that_stays_off_is_the_phones_fault(stage, android, monkeypatch):
    monkeypatch.setattr(am, "START_SECONDS", 20)
    staged = stage(AS_TOLD)
    android.quirk("asleep")
    assert level(doing(staged, ":")) == 400
    for transient in (True, False):
        with pytest.raises(DeviceError, match=r"screen of .* is off.*Stay awake") as raised:
            doing(staged, "echo cover > /rig/quirks/asleep")
        assert raised.value.transient == transient


def test_a_makers_restriction_is_the_phones_fault_where_it_matters(stage, android):
    """https://github.com/zacharee/nobar-issues/issues/135"""
    android.quirk("restricted")
    setting = r"USB debugging \(Security settings\)"
    plain = stage(App())
    assert level(once(plain)) == 400
    with pytest.raises(DeviceError, match=f"grant.*{setting}"):
        once(stage(App(permissions=("android.permission.CAMERA",))))
    android.quirk("asleep")
    with pytest.raises(DeviceError, match=f"is off.*{setting}"):
        once(plain)


def test_a_cap_on_the_clocks_during_the_starts_is_seen(stage, phone):
    big = phone.clusters[-1]
    big.set("stats/time_in_state", f"1000000 0\n{big.states[-1]} 0")
    ticks = f"/{big.policy}/stats/time_in_state"
    held_down = f"echo 1000000 > /{big.policy}/scaling_max_freq; read _ n < {ticks}"
    spends = f"printf '1000000 %s\\n{big.states[-1]} 0\\n' $((n + 40)) > {ticks}"
    launch = once(stage(App(code=f"{held_down}; {spends}")))
    assert list(launch.clocks.values()) == [1e9]
    assert launch.capped


def test_from_android_15_a_boot_receiver_is_said_to_run_in_each_start(stage):
    staged = stage(App(permissions=("android.permission.RECEIVE_BOOT_COMPLETED",)))
    stage.on_release("35")
    (note,) = once(staged).notes
    assert "BOOT_COMPLETED" in note
