"""Android phones, from Android 8, without root.

Scripts that run on a phone keep to mksh R54 and toybox 0.7.3, which is what Android 8 has, and
make no hard links or FIFOs, which SELinux denies the shell user.
"""

from devbench.devices.protocol import Attached


def discover() -> list[Attached]:
    """Every phone that the adb server lists, ready or not."""
    from devbench.devices.android.discovery import attached_phones  # adbutils is slow to import

    return attached_phones()
