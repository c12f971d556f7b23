"""The errors that a user is meant to read. Anything else that escapes is a bug in devbench."""


class DevbenchError(Exception):
    """Bad input. The message names the cause and the fix, as plain text."""

    exit_status = 2


class NoDeviceError(DevbenchError):
    """No device could be used, so nothing was measured."""

    exit_status = 3
