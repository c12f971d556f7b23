"""Android phones, from Android 8, without root.

What runs on a phone, inline or from `scripts/`, keeps to mksh R54 and toybox 0.7.3, which is what
Android 8 has, and makes no hard links or FIFOs, which SELinux denies the shell user.
"""

from devbench.devices.protocol import Attached


def discover() -> list[Attached]:
    """Every phone that the adb server lists, ready or not."""
    from devbench.devices.android.device import attached_phones  # adbutils is slow to import

    return attached_phones()
