"""`devbench doctor`, on sound devices and on ones with planted faults."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

from devbench.devices import probing
from devbench.devices.android import hardware
from devbench.devices.findings import Checklist
from devbench.jobs import doctor
from tests.devices.android.bench import Bench
from tests.rig import needs
from tests.rig.iphones import desk  # noqa: F401
from tests.rig.phones import lab  # noqa: F401
from tests.rig.phones.apps import Android
from tests.rig.phones.ports import wait_until
from tests.rig.phones.silicon import Silicon

SERIAL = "39021FDJH00ABC"
TRANSCRIPT = Path("devbench-doctor.json")


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(probing, "_LOOPS", 2)


@pytest.fixture
def phone(lab):  # noqa: F811
    return lab.phone(serial=SERIAL, instructions=12345, properties={"security.perf_harden": "1"})


def examine(project, selector="android"):
    """The exit status, and by topic each printed line's health and text."""
    ran = project.devbench("doctor", "--device", selector)
    lines = [line for line in ran.out.splitlines() if line.startswith("  ")]
    return ran.status, {line[10:28].strip(): (line[2:9].strip(), line[29:]) for line in lines}


def those(health, lines):
    return {topic: text for topic, (found, text) in lines.items() if found == health}


def files_of(phone):
    return {path: path.is_file() and path.read_bytes() for path in phone.tmp.rglob("*")}


def test_a_sound_phone_passes_in_few_commands_and_is_left_as_it_was(project, phone, monkeypatch):
    monkeypatch.setattr(probing, "_LOOPS", 5)
    private = {"persist.sys.device_name": "Kitchen phone", "ril.IMEI": "490154203237518"}
    phone.set_properties(private)
    phone.let_sample()
    Silicon(phone)
    Android(phone).quirk("asleep")
    running = len(phone.processes())

    status, lines = examine(project)

    assert (status, those("broken", lines), len(lines)) == (0, {}, 19)
    assert those("absent", lines) == {}
    assert "MB/s" in lines["push"][1]
    assert "varies by" in lines["noise"][1]
    assert (files_of(phone), phone.fixed_performance) == ({}, False)
    # A shell that was hung up on takes a moment to end.
    wait_until(lambda: len(phone.processes()) <= running, "the phone's shells to end")
    assert phone.shell("getprop security.perf_harden") == "1\n"
    assert (phone.state / "quirks/asleep").exists()
    text = TRANSCRIPT.read_text()
    assert not [word for word in (SERIAL, phone.address, *private.values()) if word in text]
    (device,) = doctor.load(TRANSCRIPT).devices
    assert 50 < len(device.exchanges) < 100
    assert device.understood["identity"]["model"] == "Pixel 8"
    assert device.understood["condition"]["temperature"] == 28
    assert device.understood["instructions"] == 12345


@pytest.mark.parametrize(("gap", "health"), [(0.02, "fine"), (0.21, "noisy")])
def test_a_scatter_that_would_slow_a_proof_is_not_fine(gap, health):
    told = []
    probing.weigh_noise([1 - gap, 1, 1 + gap], Checklist(told.append))
    assert [(one.health, one.fails) for one in told] == [(health, False)]


def test_a_phone_that_is_slow_to_start_a_program_is_not_broken(project, phone, monkeypatch):
    phone.tool("slow-sh", '[ "$2" != hang ] || sleep 0.5; exec sh "$@"')
    probe = probing.probe
    monkeypatch.setattr(probing, "probe", lambda folder, _: probe(folder, "/system/bin/slow-sh"))
    monkeypatch.setattr(probing, "_TIMEOUTS", (0.1, *probing._TIMEOUTS))
    assert examine(project)[1]["timeout"][0] == "fine"


def test_an_old_phone_passes_with_what_it_loses_and_keeps_its_cache(project, lab, tmp_path):  # noqa: F811
    phone = lab.phone(properties={"ro.build.version.sdk": "28"}, fixed_performance=None)
    with Bench(phone, tmp_path).session() as bench:
        bench.run("true")
    before = files_of(phone)
    status, lines = examine(project)
    absent = those("absent", lines)
    assert (status, those("broken", lines), files_of(phone)) == (0, {}, before)
    assert absent.keys() >= {"instructions", "energy", "profiler", "fixed performance", "apps"}
    assert "no simpleperf" in absent["profiler"]
    assert "will not name its functions" in absent["profiler"]


def no_exec(phone):
    subprocess.run(["mount", "-o", "remount,noexec", phone.folder / "data"], check=True)
    phone.reboot()


@pytest.mark.parametrize(
    ("plant", "topic", "remedy"),
    [
        (lambda phone: phone.unauthorize(), "connection", "Allow USB debugging?"),
        (lambda phone: phone.go_offline(), "connection", "adb reconnect offline"),
        (lambda phone: phone.unplug(), "connection", "Plug one in"),
        (lambda phone: (phone.folder / "bin/flock").unlink(), "tools", "lacks flock"),
        (lambda phone: phone.fill(), "push", "Free some of its storage"),
        (no_exec, "launch", "noexec"),
    ],
)
def test_a_fault_that_stops_every_run_is_named_with_its_remedy(
    project, phone, plant, topic, remedy
):
    plant(phone)
    status, lines = examine(project)
    assert (status, list(those("broken", lines))) == (1, [topic])
    assert remedy in lines[topic][1]
    assert not (phone.tmp / "devbench").exists()
    assert SERIAL not in TRANSCRIPT.read_text()


def test_a_phone_that_another_job_holds_is_left_to_it(project, phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        staged = bench.stage("echo still here")
        status, lines = examine(project)
        assert (status, list(those("broken", lines))) == (1, ["lease"])
        assert "Another job" in lines["lease"][1]
        assert (phone.folder / staged.folder[1:] / "bench").exists()


def test_each_of_several_faults_has_its_own_line(project, phone):
    phone.drain(4)
    phone.heat()
    phone.tool("flock", "true")
    phone.tool("ln", 'toybox ln "$@"; chmod u+w "$2"; echo spoiled 1<> "$2"')
    escape = (
        'echo 0 > /proc/self/oom_score_adj; exec env -i /system/bin/toybox setsid /system/bin/"$@"'
    )
    phone.tool("setsid", escape)
    status, lines = examine(project)
    broken = those("broken", lines)
    remedies = {
        "lease": "one job at a time",
        "heat": "Let it cool",
        "battery": "Charge it",
        "hash": "another cable",
        "timeout": "outlived its timeout",
    }
    assert (status, broken.keys()) == (1, remedies.keys())
    assert all(remedy in broken[topic] for topic, remedy in remedies.items())


@pytest.mark.parametrize(
    ("quirks", "remedies"),
    [
        (
            {"keyguard": "1234", "restricted": ""},
            {"screen": 'screen lock to "None"', "restrictions": "(Security settings)"},
        ),
        ({"sleeps": "0", "restricted": ""}, {"screen": "Stay awake", "restrictions": "(Security"}),
        ({"sleeps": "0"}, {"restrictions": "Install via USB"}),
    ],
)
def test_what_only_apps_or_pinning_need_is_named_and_fails_nothing(
    project, phone, quirks, remedies
):
    android = Android(phone)
    for quirk in quirks.items():
        android.quirk(*quirk)
    phone.set_properties({"ro.miui.ui.version.name": "V14"})
    phone.tool("taskset", "exit 1")
    status, lines = examine(project)
    broken, remedies = those("broken", lines), remedies | {"pinning": "battery saver"}
    assert (status, broken.keys()) == (0, remedies.keys())
    assert all(remedy in broken[topic] for topic, remedy in remedies.items())


def test_a_phone_that_breaks_a_parser_still_gives_its_transcript(project, phone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(hardware, "parse_condition", lambda *dumps: int("planted"))
        status, lines = examine(project)
    assert status == 1
    assert "bug in devbench: ValueError" in "".join(those("broken", lines).values())
    replayed = project.devbench("doctor", "--replay", TRANSCRIPT)
    assert replayed.status == 1
    assert '"temperature": 28.0' in replayed.out


def test_the_host_passes(project):
    status, lines = examine(project, "host")
    assert (status, those("broken", lines)) == (0, {})
    assert {"launch", "hash", "timeout", "exit status", "memory"} <= those("fine", lines).keys()
    assert [path.name for path in project.root.iterdir()] == [TRANSCRIPT.name]


@pytest.mark.parametrize("tool", ["idb", "devicectl"])
def test_an_iphone_passes_and_says_what_was_not_tried(project, desk, tool):  # noqa: F811
    iphone = desk.iphone(tool)
    status, lines = examine(project, "ios")
    assert (status, those("broken", lines), lines["launch"][0]) == (0, {}, "absent")
    assert iphone.udid not in TRANSCRIPT.read_text()
    (device,) = doctor.load(TRANSCRIPT).devices
    assert [one["state"] for one in device.understood["phones"]] == ["ready"]


def test_a_locked_iphone_fails(project, desk):  # noqa: F811
    desk.iphone("devicectl", locked=True)
    status, lines = examine(project, "ios")
    assert status == 1
    assert "Auto-Lock" in those("broken", lines)["connection"]


def test_a_real_listing_keeps_no_name_or_number_and_is_still_read(project, desk):  # noqa: F811
    capture = needs.shared("captures/devicectl-list-wired-ipad-joined.json")
    copy = f'cp {shlex.quote(str(capture))} "$last"'
    desk.tool("xcrun", f'for last; do :; done; [ "$2" = list ] && {copy}')
    examine(project, "ios")
    (real,) = json.loads(capture.read_text())["result"]["devices"]
    private = [real["identifier"], real["deviceProperties"]["name"]]
    private += [real["hardwareProperties"][key] for key in ("udid", "serialNumber", "ecid")]
    private += real["connectionProperties"]["potentialHostnames"]
    assert not [word for word in private if str(word) in TRANSCRIPT.read_text()]
    (phone,) = doctor.load(TRANSCRIPT).devices[0].understood["phones"]
    assert (phone["os"], phone["abi"]) == ("iOS 17.0", "arm64e")


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).with_name("transcripts").glob("*.json")), ids=lambda p: p.stem
)
def test_each_reported_device_is_still_understood(project, path):
    ran = project.devbench("doctor", "--replay", path)
    assert ran.status == 0, ran.out
    assert all(device.understood for device in doctor.load(path).devices)


def test_a_file_that_is_no_transcript_is_bad_input(project):
    ran = project.devbench("doctor", "--replay", project.write("notes.json", "[1]"))
    assert ran.status == 2
    assert "is not a transcript" in ran.err
