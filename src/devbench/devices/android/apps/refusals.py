"""Whose fault it is when `pm install` fails."""

import re

from devbench.devices.protocol import DeviceError

_FAILURE = re.compile(r"Failure \[((INSTALL_\w+).*)\]", re.DOTALL)
_NO_SPACE = re.compile(r"INSUFFICIENT_STORAGE|not enough space|Failed to allocate|No space left")

_ASKS_FIRST = (
    'In its developer options, turn off "Verify apps over USB", and turn on "Install via USB" '
    "if it has that."
)
_RESTART = "Restart it, and see that `adb install` works."
_PHONES_OWN = {
    "INSTALL_FAILED_ABORTED": _ASKS_FIRST,
    "INSTALL_FAILED_USER_RESTRICTED": _ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_FAILURE": _ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_TIMEOUT": _ASKS_FIRST,
    "INSTALL_CANCELED_BY_USER": _ASKS_FIRST,
    "INSTALL_FAILED_CONTAINER_ERROR": _RESTART,
    "INSTALL_FAILED_INTERNAL_ERROR": _RESTART,
    "INSTALL_FAILED_MEDIA_UNAVAILABLE": _RESTART,
    # Nothing is installed over another copy, so these mean one that the phone did not own up to.
    "INSTALL_FAILED_ALREADY_EXISTS": _RESTART,
    "INSTALL_FAILED_UID_CHANGED": _RESTART,
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": _RESTART,
    "INSTALL_FAILED_VERSION_DOWNGRADE": _RESTART,
}
_HINTS = {
    "INSTALL_FAILED_NO_MATCHING_ABIS": "build it for this phone's ABI",
    "INSTALL_FAILED_OLDER_SDK": "lower minSdk, or choose newer phones with `devices`",
    "INSTALL_PARSE_FAILED_NO_CERTIFICATES": "sign it; a debug key will do",
}


class RefusedError(Exception):
    """The author's fault. Its text is a phrase that follows "it"."""


def is_out_of_space(said: str) -> bool:
    return bool(_NO_SPACE.search(said))


def blame(phone: str, apk: str, said: str) -> RefusedError | DeviceError:
    found = _FAILURE.search(said)
    code, reason = (found[2], found[1]) if found else ("", said or "it gave no reason")
    reason = " ".join(reason.split())[:300]
    if code in _PHONES_OWN or not (code or "Failed to parse APK" in said):
        return DeviceError(
            f"{phone} would not install {apk}: {reason}.",
            _PHONES_OWN.get(code, _RESTART),
            transient=_PHONES_OWN.get(code) != _ASKS_FIRST,
        )
    hint = f" ({_HINTS[code]})" if code in _HINTS else ""
    return RefusedError(f"could not be installed from {apk}: {reason}{hint}")


def unanswered(phone: str, apk: str, seconds: float) -> DeviceError:
    return DeviceError(
        f"{phone} had not installed {apk} after {seconds:g} s: it may be asking on its screen.",
        _ASKS_FIRST,
    )
