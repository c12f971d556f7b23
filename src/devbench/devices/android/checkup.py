"""`devbench doctor` on an Android phone, and reading its answers again from a transcript."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from devbench.devices import probing
from devbench.devices.android import counters, deadlines, energy, hardware, screen, steady_state
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.apps.installer import ASKS_FIRST, refuses_grants
from devbench.devices.android.cache import CACHE
from devbench.devices.android.clocks import parse_snapshots
from devbench.devices.android.device import Phone
from devbench.devices.android.lease import Lease
from devbench.devices.android.pinning import Pin
from devbench.devices.android.profiler import SampleReport
from devbench.devices.android.session import Session
from devbench.devices.android.storage import Folder
from devbench.devices.cores import big, name_cores, ranges
from devbench.devices.findings import Checklist, Limits
from devbench.devices.protocol import Attached, BusyError, DeviceError, Exit, Preparation
from devbench.devices.transcript import Exchange

_TOOLS = "cat chmod env find flock getprop grep ln mkdir mv rm sh sleep stat sync tar xargs"
_APPS_TOOLS = "am cmd cut dumpsys head input logcat pm sha256sum sort wm"
_GRANT_NOTHING = "pm grant com.android.shell devbench.no.such.permission 2>&1"
"""Android checks the caller's right to grant before it looks for the permission."""
_SLEEP = "input keyevent KEYCODE_SLEEP"


def examine(attached: Attached, limits: Limits, findings: Checklist) -> None:
    phone = attached.connect()
    assert isinstance(phone, Phone)
    missing = _tools(phone.adb, findings)
    findings.begin("lease")
    with tempfile.TemporaryDirectory() as folder, phone.session(Preparation(lease_seconds=0)):
        session = phone.current
        session.is_a_visit = True
        _lease(phone.adb, findings)
        probing.weigh_condition(phone.condition(), limits, findings)
        findings.begin("push")
        probe = probing.probe(Path(folder), "/system/bin/sh")
        parcels = " ".join(f"{CACHE}/{one.name}" for one in Folder(phone.adb, probe, HOME).parcels)
        session.changes.will_undo(f"rm -f {parcels}")
        tried = probing.stage(phone, probe, findings)
        tried.endings()
        _clocks(session, tried.noise(), findings)
        _pinning(session, tried, findings)
        tried.counter("memory")
        tried.counter("instructions")
        _rails(phone.adb, findings)
        tried.profiler()
        _fixed_performance(session, findings)
        _apps(session, missing, findings)
        findings.begin("clean-up")
    if left := [note for note in session.notes if note.startswith("The teardown")]:
        findings.broken(" ".join(left), probing.REPORT_IT)


def _tools(adb: Adb, findings: Checklist) -> list[str]:
    """Raise if a tool that every run needs is missing. Return those that only apps lack."""
    findings.begin("tools")
    script = f"for tool in {_TOOLS} {_APPS_TOOLS}; do whence $tool > /dev/null || echo $tool; done"
    missing = adb.run_in_new_shell(script, deadlines.COMMAND).stdout.decode("latin-1").split()
    if vital := [tool for tool in _TOOLS.split() if tool in missing]:
        raise DeviceError(
            f"Its shell lacks {', '.join(vital)}, which Android's own toybox has.",
            "Install its maker's stock system, or remove what changes its /system/bin.",
        )
    findings.fine("Its shell has all that a run calls.")
    return missing


def _lease(adb: Adb, findings: Checklist) -> None:
    rival = Lease(Adb(adb.server, adb.address, adb.name))
    try:
        rival.take(0, lambda reason: None)
    except BusyError:
        findings.fine("It is free, and keeps a second job out.")
    else:
        findings.broken("Its `flock` lets two jobs in at once.", "Run one job at a time on it.")
    finally:
        rival.release()


def _clocks(session: Session, launches: Sequence[Exit], findings: Checklist) -> None:
    findings.begin("clocks", vital=False)
    state = f"{hardware.describe_clocks(session.cores)}."
    if means := launches[-1].clocks:
        ran = ", ".join(f"{name} at {hertz / 1e9:.2f} GHz" for name, hertz in means.items())
        findings.fine(f"A loop ran with {ran}; {state}")
    else:
        findings.absent(
            f"It gives no time in each state; {state}",
            "The report cannot show its clocks, and may miss a cap.",
        )


def _pinning(session: Session, tried: probing.Probing, findings: Checklist) -> None:
    findings.begin("pinning", vital=False)
    like = Pin.to("cluster", session.cores, session.adb.name).cores
    if not like:
        findings.absent("It does not tell how fast its cores are.", "`cpus: cluster` pins nothing.")
    elif refusals := tried.loop(cpus=like).notes:
        findings.broken(
            " ".join(refusals),
            "Turn off its battery saver and let it cool, or name other cores in `cpus`.",
        )
    else:
        findings.fine(f"`cpus: cluster` is {name_cores(like)}, and a launch stays there.")


def _rails(adb: Adb, findings: Checklist) -> None:
    findings.begin("energy", vital=False)
    if rails := energy.rail_names(adb):
        findings.fine(f"Perfetto reads {len(rails)} power rails.")
    else:
        findings.absent(
            "It has no power rails that Perfetto can read.",
            "`counters: [energy]` gives nothing here.",
        )


def _fixed_performance(session: Session, findings: Checklist) -> None:
    findings.begin("fixed performance", vital=False)
    if any(core.locked for core in session.cores.values()):
        findings.fine("Some clocks are locked already, so it was left alone.")
    elif not session.changes.fix_performance():
        findings.absent("That mode takes Android 11.", "`fixed-performance` does nothing.")
    else:
        cores = hardware.read_cores(session.adb)
        detail = f"It is accepted, and {hardware.describe_clocks(cores)}."
        if all(core.locked for core in cores.values()) and not hardware.at_full_speed(cores):
            findings.fine(detail)
        else:
            findings.absent(detail, "`fixed-performance` may not steady it.")


def _apps(session: Session, missing: Sequence[str], findings: Checklist) -> None:
    findings.begin("apps", vital=False)
    adb, properties = session.adb, session.properties
    if missing:
        findings.absent(f"Its shell lacks {', '.join(missing)}.", "It cannot measure an APK.")
        return
    before = screen.look(adb)
    if before.is_off or before.is_locked:
        waking = "" if before.is_off else "; input keyevent KEYCODE_WAKEUP"
        session.changes.will_undo(f"{_SLEEP}{waking}; true")
    woken = screen.wake(adb)
    said = adb.output(f"{_GRANT_NOTHING}; {steady_state.PRINT_SETTING}")
    findings.begin("screen", vital=False)
    if fault := woken.fault(adb.name):
        findings.broken(fault.problem.cause, fault.problem.remedy)
    elif steady_state.lets_it_sleep(said):
        findings.broken(
            "It wakes and unlocks, but may go to sleep under an app.",
            'Turn on "Stay awake" in its developer options.',
        )
    else:
        findings.fine("It is on and unlocked, or adb can make it so.")
    findings.begin("restrictions", vital=False)
    is_xiaomi = bool(properties.get("ro.miui.ui.version.name"))
    if woken.refuses_input or refuses_grants(said):
        cause = "Its maker does not let adb press keys or grant an app its permissions."
        findings.broken(cause, screen.ALLOW_THE_SHELL)
    elif is_xiaomi and properties.get("persist.security.adbinstall") != "1":
        findings.broken("Its maker does not let adb install apps.", ASKS_FIRST)
    else:
        findings.fine("adb may press keys and grant permissions. No app was installed.")


def replay(exchanges: Sequence[Exchange]) -> dict[str, object]:
    """Put the first answer to each kind of command through its parser."""
    read: dict[str, object] = {}
    for name, (sign, parse) in _PARSERS.items():
        answers = (one for one in exchanges if sign in f"{one.command}\n")
        if answer := next(answers, None):
            read[name] = parse(answer)
    return read


def _identity(answer: Exchange) -> object:
    properties = hardware.parse_properties(answer.stdout)
    info = hardware.identify(answer.device, properties).model_dump(exclude={"alias"})
    return info | {"abis": hardware.abis(properties), "booting": hardware.is_booting(properties)}


def _cores(answer: Exchange) -> object:
    cores = hardware.parse_cores(answer.stdout)
    return {
        "top_khz": [core.top_khz for core in cores.values()],
        "big": ranges(big(hardware.speeds(cores))),
        "clocks": hardware.describe_clocks(cores),
    }


def _states(answer: Exchange) -> object:
    return [
        {f"cpu{first}": len(cluster.ticks) for first, cluster in snapshot.clusters.items()}
        for snapshot in parse_snapshots(answer.stdout)
    ]


def _samples(answer: Exchange) -> object:
    report = SampleReport()
    report.add(answer.stdout.encode())
    return len(report.finish().samples)


_PARSERS: dict[str, tuple[str, Callable[[Exchange], object]]] = {
    "identity": ("getprop\n", _identity),
    "cores": ("list_cores", _cores),
    "condition": ("thermalservice", lambda one: hardware.parse_dumps(one.stdout).model_dump()),
    "clock states": ("./probe loop", _states),
    "memory": ("time -v sh", lambda one: counters.parse_peak_memory(one.stdout + one.stderr)),
    "instructions": (
        "instructions:u sh",
        lambda one: counters.parse_instructions(one.stdout + one.stderr),
    ),
    "samples": ("report-sample", _samples),
    "screen": (screen.WAKE, lambda one: vars(screen.Screen.parse(one.stdout))),
    "refuses grants": (_GRANT_NOTHING, lambda one: refuses_grants(one.stdout)),
}
"""By what they read: a part of the command, and the parser of its answer."""
