"""What can be wrong with a phone or its adb server, and what mends each."""

from devbench.devices.protocol import DeviceError

READY = "device"
"""adb's word."""


class LostError(DeviceError):
    """The adb server works, but has lost the phone. A reboot begins like any of these."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy, transient=True)


_BY_STATE = {
    "offline": (
        "is offline: adb sees it, but it does not answer",
        "Run `adb reconnect offline`; if it stays so, plug it in again or restart it.",
    ),
    "unauthorized": (
        "has not authorized this computer",
        'Unlock it and accept "Allow USB debugging?", with "Always allow" ticked. '
        'Turn on "Disable adb authorization timeout" in its developer options.',
    ),
    "no permissions": (
        "is attached, but this user may not open its USB port",
        "Add the runner's user to the plugdev group, install Android's udev rules "
        "(android-sdk-platform-tools-common), and plug it in again.",
    ),
}
_BY_STATE["connecting"] = _BY_STATE["offline"]
_BY_STATE["authorizing"] = _BY_STATE["unauthorized"]


def not_ready(phone: str, state: str) -> DeviceError:
    cause, remedy = _BY_STATE.get(
        state, (f"is in {state} mode, not running Android", "Restart it into Android.")
    )
    return LostError(f"{phone} {cause}.", remedy)


def unplugged(phone: str) -> DeviceError:
    return LostError(
        f"{phone} was unplugged or lost its power during the run: adb no longer lists it.",
        "Check its cable and hub, and that it is switched on.",
    )


def interrupted(phone: str) -> DeviceError:
    return DeviceError(
        f"The connection to {phone} was interrupted during the run.",
        "Try another cable or port, and see that no other job restarts the adb server.",
        transient=True,
    )


def unresponsive(phone: str) -> DeviceError:
    return LostError(f"{phone} stopped answering.", "Restart it.")


def rebooted(phone: str) -> DeviceError:
    return LostError(
        f"{phone} rebooted during the run.",
        "Turn off its automatic updates and restarts, and check its battery and cooling. "
        "`adb shell getprop sys.boot.reason` tells why it did.",
    )


def still_booting(phone: str) -> DeviceError:
    return DeviceError(
        f"{phone} has not finished booting.", "Look at its screen, and restart it if it is stuck."
    )


def too_old(phone: str, os: str | None) -> DeviceError:
    return DeviceError(f"{phone} runs {os}.", "Use a phone with Android 8 or later.")


def full(phone: str, detail: str, *, transient: bool = False) -> DeviceError:
    return DeviceError(
        f"{phone} is full: {detail}.",
        "Free some of its storage. devbench deletes only its own files.",
        transient=transient,
    )


def refused(phone: str, doing: str, message: str) -> DeviceError:
    """Explain why one of devbench's own commands failed."""
    if "No space left" in message:
        return full(phone, f"it had no space left to {doing}", transient=True)
    return DeviceError(
        f"{phone} could not {doing}: {message.strip()[-300:] or 'it gave no reason'}.",
        "Delete /data/local/tmp/devbench on it, and restart it.",
        transient=True,
    )


def server_stalled(server: str) -> DeviceError:
    return DeviceError(
        f"The adb server at {server} has stalled: it does not answer.",
        "End its process, and run `adb start-server` on its machine.",
        transient=True,
    )


def server_unreachable(server: str, reason: object) -> DeviceError:
    return DeviceError(
        f"No adb server can be reached at {server} ({reason}).",
        "Start it on its machine, and check ADB_SERVER_SOCKET, ANDROID_ADB_SERVER_ADDRESS, "
        "ANDROID_ADB_SERVER_PORT and any tunnel.",
        transient=True,
    )


def no_adb(reason: object) -> DeviceError:
    return DeviceError(
        f"No adb server is running, and none could be started ({reason}).",
        "Install Android's platform tools (`apt install adb`, or "
        "`brew install android-platform-tools`), and see that `adb start-server` works.",
    )
