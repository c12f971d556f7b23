"""adbd in a bubblewrap sandbox that is laid out like Android."""

import os
import platform
import signal
import subprocess
from functools import cache
from pathlib import Path

from tests.rig.phones import ports

STAND_INS = Path(__file__).parent / "bin"
DENIED_BY_SELINUX = {"link", "mkfifo", "mknod"}


@cache
def _toybox_commands(rig):
    return set(subprocess.check_output([rig / "programs/toybox"], text=True).split())


def lay_out(rig, folder):
    """Make the folders that the sandbox mounts."""
    for name in ("bin", "data", "etc", "rig/dumpsys", "sys"):
        (folder / name).mkdir(parents=True)
    (folder / "etc/passwd").write_text("shell:x:2000:2000::/:/system/bin/sh\n")
    (folder / "etc/group").write_text("shell:x:2000:\n")
    commands = _toybox_commands(rig) - DENIED_BY_SELINUX | {"toybox"}
    targets = dict.fromkeys(commands, "/lab/programs/toybox")
    targets["sh"] = "/lab/programs/mksh"
    targets |= {script.name: f"/stand-ins/{script.name}" for script in STAND_INS.iterdir()}
    for name, target in targets.items():
        (folder / "bin" / name).symlink_to(target)


def start(rig, folder, port, model):
    libraries = f"usr/lib/{platform.machine()}-linux-gnu"
    environment = {
        "PATH": "/system/bin",
        "TMPDIR": "/data/local/tmp",
        "LD_LIBRARY_PATH": f"/lab/root/{libraries}/android:/lab/root/{libraries}",
        "LD_PRELOAD": "/lab/programs/confine.so",
        "RIG_LISTEN": f"tcp:localhost:{port}",
        "RIG_MODEL": model,
    }
    options = [
        ("--unshare-user", "--uid", "2000", "--gid", "2000", "--cap-drop", "ALL"),
        ("--unshare-pid", "--proc", "/proc", "--dev", "/dev"),
        ("--ro-bind", folder / "boot_id", "/proc/sys/kernel/random/boot_id"),
        ("--ro-bind", "/usr/lib", "/usr/lib", "--symlink", "usr/lib", "/lib"),
        ("--ro-bind-try", "/lib64", "/lib64"),
        ("--ro-bind", rig, "/lab", "--ro-bind", STAND_INS, "/stand-ins"),
        ("--ro-bind", folder / "bin", "/system/bin", "--symlink", "system/bin", "/bin"),
        ("--ro-bind", folder / "etc", "/etc"),
        *(("--bind", folder / name, f"/{name}") for name in ("data", "rig", "sys")),
        ("--symlink", "data/media/0", "/sdcard"),
        ("--remount-ro", "/", "--chdir", "/", "--clearenv"),
        *(("--setenv", name, value) for name, value in environment.items()),
    ]
    words = [word for option in options for word in option]
    with (folder / "adbd.log").open("a") as log:
        process = subprocess.Popen(
            [rig / "programs/bwrap", *words, "/lab/programs/adbd"],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    ports.wait_until(lambda: process.poll() is not None or ports.is_open(port), "adbd")
    if process.returncode is not None:
        raise RuntimeError(f"adbd did not start: {(folder / 'adbd.log').read_text()}")
    return process


def adbd_pid(process):
    """adbd is the first child of the sandbox's init, which is bubblewrap's only one."""
    pid = process.pid
    for _ in range(2):
        pid = int(Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0])
    return pid


def stop(process, port):
    """Every process of the phone dies with the sandbox's first."""
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    ports.wait_until(lambda: not ports.is_open(port), "adbd to end")
