"""Ports that stay a test's own even while nothing listens on them, and waiting."""

import random
import socket
import time

BELOW_EPHEMERAL = range(20000, 30000)


def reserve(stack):
    """A port that no other lab in this network namespace takes until `stack` closes."""
    claim = stack.enter_context(socket.socket(socket.AF_UNIX))
    while True:
        port = random.SystemRandom().choice(BELOW_EPHEMERAL)
        try:
            claim.bind(f"\0devbench-rig-port-{port}")
        except OSError:
            continue
        return port


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until(happened, what, seconds=30):
    deadline = time.monotonic() + seconds
    while not happened():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.01)
