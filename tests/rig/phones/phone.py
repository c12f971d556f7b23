"""One test phone, and all that can befall it."""

import os
import platform
import shutil
import signal
import subprocess
import uuid
from contextlib import ExitStack

from tests.rig import needs
from tests.rig.phones import ports, sandbox
from tests.rig.phones.locked import Unauthorized

ABI = {"aarch64": "arm64-v8a"}.get(platform.machine(), platform.machine())
MB = 1 << 20
FIRST_WITH_SIMPLEPERF = 29


class Phone(ExitStack):
    """adb calls it `address`; `serial` is its hardware's, and so its id in results.

    `tmp` is its /data/local/tmp and `state` its /rig, a folder that programs on the phone may read
    and write, and that the stand-ins keep their state in. `tools` maps commands to shell scripts
    that replace them. `fixed_performance` is "locks", "full" as on a Pixel 8, "ignores", or None.
    `instructions` is what simpleperf counts; with None the phone has no counters. Unless it is
    `in_memory`, its storage is this machine's disk, which cannot be filled.
    """

    def __init__(
        self,
        lab,
        model,
        serial,
        *,
        properties=None,
        tools=None,
        fixed_performance="locks",
        instructions=None,
        in_memory=True,
    ):
        super().__init__()
        self.lab, self.model, self.serial = lab, model, serial
        self.port = ports.reserve(self)
        self.address = f"127.0.0.1:{self.port}"
        self.folder = lab.folder / str(self.port)
        self.state = self.folder / "rig"
        self.tmp = self.folder / "data/local/tmp"
        self._adbd = self._unauthorized = None
        self._properties = {
            "ro.build.type": "user",
            "ro.build.version.release": "14",
            "ro.build.version.sdk": "34",
            "ro.product.cpu.abi": ABI,
            "ro.product.cpu.abilist": ABI,
            "ro.product.model": model,
            "ro.serialno": serial,
            "sys.boot_completed": "1",
        }
        sandbox.lay_out(lab.rig, self.folder)
        if in_memory:
            self._mount("-t", "tmpfs", "-o", "size=8g", "tmpfs")
            self.callback(subprocess.run, ["umount", "--lazy", self.folder / "data"], check=True)
        self.callback(self._power_off)
        self.tmp.mkdir(parents=True)
        (self.folder / "data/misc/perfetto-traces").mkdir(parents=True)
        self.write("rig/log", "")
        self.write("rig/power", fixed_performance or "")
        self.write("rig/instructions", "" if instructions is None else instructions)
        self.set_properties(properties or {})
        if int(self._properties["ro.build.version.sdk"]) < FIRST_WITH_SIMPLEPERF:
            (self.folder / "bin/simpleperf").unlink()
        self._lay_out_cpus()
        self._level = 100
        self.cool()
        for name, script in (tools or {}).items():
            self.tool(name, script)

    def shell(self, command, check=True):
        return self.lab.adb("-s", self.address, "shell", command, check=check)

    def processes(self):
        """The command line of each process that runs on the phone."""
        return self.shell("ps -A -w -o ARGS").splitlines()[1:]

    def write(self, path, text):
        """Replace a file under the phone's folder in one step."""
        target = self.folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{uuid.uuid4()}")
        partial.write_text(str(text))
        partial.replace(target)

    def tool(self, name, script):
        """Add or replace a command in /system/bin."""
        self.write(f"bin/{name}", f"#!/system/bin/sh\n{script}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def set_properties(self, properties):
        self._properties |= properties
        lines = (f"[{name}]: [{value}]\n" for name, value in sorted(self._properties.items()))
        self.write("rig/properties", "".join(lines))

    def let_sample(self):
        """Give its simpleperf the real `perf`, without which it cannot record."""
        shutil.copytree(needs.rig("perf") / "perf", self.state / "perf", symlinks=True)

    @property
    def fixed_performance(self):
        switch = self.state / "fixed-performance"
        return switch.exists() and switch.read_text().strip() == "true"

    # Heat, battery and disk

    def heat(self, celsius=48.0, status=3, steps=0):
        """`steps` is how far its thermal service has taken the big cluster's clock down."""
        self._celsius = celsius
        self.write(
            "rig/dumpsys/thermalservice",
            f"IsStatusOverride: false\nThermal Status: {status}\nHAL Ready: true\n"
            "Current temperatures from HAL:\n"
            f"\tTemperature{{mValue={celsius}, mType=0, mName=cpu, mStatus=0}}\n"
            f"\tTemperature{{mValue={celsius}, mType=3, mName=skin, mStatus={status}}}\n"
            "Current cooling devices from HAL:\n"
            f"\tCoolingDevice{{mValue={steps}, mType=2, mName=thermal-cpufreq-1}}\n"
            "\tCoolingDevice{mValue=1, mType=4, mName=modem}\n",
        )
        self.drain(self._level)

    def cool(self):
        self.heat(28.0, status=0)

    def drain(self, level=5):
        """Set the battery's level, in per cent."""
        self._level = level
        self.write(
            "rig/dumpsys/battery",
            "Current Battery Service state:\n  USB powered: true\n  present: true\n"
            f"  level: {level}\n  scale: 100\n  temperature: {round(self._celsius * 10)}\n",
        )

    def fill(self, leave=0):
        """Shrink the disk, and fill it with somebody else's file until `leave` bytes are free."""
        self.free_up()
        self._mount("-o", f"remount,size={shutil.disk_usage(self.tmp).used + MB + leave}")
        (self.tmp / "holiday.mp4").write_bytes(bytes(MB))

    def free_up(self):
        self._mount("-o", "remount,size=8g")
        (self.tmp / "holiday.mp4").unlink(missing_ok=True)

    # The cable and the power

    def unplug(self):
        """adb no longer lists it. The phone runs on, but its shells are hung up."""
        self.lab.adb("disconnect", self.address, check=False)
        self._wait_for(None)

    def replug(self):
        """Make it ready again, after any of the mishaps here."""
        if self._adbd is None:
            self.boot()
        else:
            self._connect("device")

    def go_offline(self):
        """Kill adbd, and all else on the phone. adb lists it as offline."""
        self._power_off()
        self._wait_for("offline")

    def stall(self):
        """Stop adbd alone: programs run on, but nothing is heard of them."""
        os.kill(sandbox.adbd_pid(self._adbd), signal.SIGSTOP)

    def resume(self):
        os.kill(sandbox.adbd_pid(self._adbd), signal.SIGCONT)

    def unauthorize(self):
        self.unplug()
        self._power_off()
        self._unauthorized = Unauthorized(self.port)
        self._connect("unauthorized")

    def reboot(self):
        """Its processes die and its files stay. It is back when this returns."""
        self.boot()

    def boot(self):
        if self._adbd or self._unauthorized:
            self._power_off()
        if self.adb_state:
            self.unplug()
        (self.state / "fixed-performance").unlink(missing_ok=True)
        self._lay_out_cpus()
        self.write("boot_id", f"{uuid.uuid4()}\n")
        self._adbd = sandbox.start(self.lab.rig, self.folder, self.port, self.model)
        self._connect("device")

    @property
    def adb_state(self):
        rows = (line.split() for line in self.lab.adb("devices").splitlines())
        return next((row[1] for row in rows if row[:1] == [self.address]), None)

    def _connect(self, state):
        self.lab.adb("connect", self.address, check=False)
        self._wait_for(state)

    def _wait_for(self, state):
        ports.wait_until(lambda: self.adb_state == state, f"{self.serial} to be {state}")

    def _power_off(self):
        if self._adbd:
            sandbox.stop(self._adbd, self.port)
        if self._unauthorized:
            self._unauthorized.close()
        self._adbd = self._unauthorized = None

    def _mount(self, *options):
        subprocess.run(["mount", *options, self.folder / "data"], check=True)

    def _lay_out_cpus(self):
        """The test machine's own cores: the first is a little cluster, the others a big one."""
        little, *big = sorted(os.sched_getaffinity(0))
        self.clusters = [Cluster(self, [little], 1800000)]
        self.clusters += [Cluster(self, big, 2800000)] if big else []


class Cluster:
    """Cores that share a clock. As in Linux, each one's `cpufreq` links to their policy."""

    def __init__(self, phone, cores, top):
        self.cores = cores
        self.states = list(range(300000, top + 1, 100000))
        self.policy = f"sys/devices/system/cpu/cpufreq/policy{cores[0]}"
        self._phone = phone
        self._ticks = dict.fromkeys(self.states, 1000)
        self.set("related_cpus", " ".join(map(str, cores)))
        self.set("scaling_governor", "schedutil")
        for kind in ("cpuinfo", "scaling"):
            self.set(f"{kind}_min_freq", self.states[0])
            self.set(f"{kind}_max_freq", top)
        self.spend(top, 0)
        for core in cores:
            link = phone.folder / f"sys/devices/system/cpu/cpu{core}/cpufreq"
            if not link.is_symlink():
                link.parent.mkdir(exist_ok=True)
                link.symlink_to(f"../cpufreq/policy{cores[0]}")

    def set(self, name, value):
        self._phone.write(f"{self.policy}/{name}", f"{value}\n")

    def spend(self, khz, seconds):
        self._ticks[khz] += seconds * 100
        table = (f"{state} {int(ticks)}" for state, ticks in self._ticks.items())
        self.set("stats/time_in_state", "\n".join(table))
