"""Running two programs in turns on the host. The keeper of the turns is a third rank."""

import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from devbench.devices.cancellation import Cancellation
from devbench.devices.host import processes
from devbench.devices.host.processes import Order, ProcessResult
from devbench.devices.runner_disk import local_disk
from devbench.devices.turns import KeeperReport, TurnsRefusedError, keeper_script

_AWAIT_TURN = 'cd "$1" && echo $$ > "$2" && shift 2 && kill -STOP $$ && exec "$@"'
# Opened for writing too, the pipe never ends.
_MEET = 'read -r first < "$1"; read -r second < "$2"; exec <> "$1"\n'


def run_in_turns(
    orders: Sequence[tuple[Order, Path]], scratch: Path, timeout: float, cancellation: Cancellation
) -> tuple[list[ProcessResult], KeeperReport]:
    """Each order comes with its working directory. Its supervisor kills it, stopped or not."""
    bash = shutil.which("bash")
    if sys.platform != "linux" or not bash:
        raise TurnsRefusedError("on a host that takes Linux, and bash 5 or later")
    pipes = [str(scratch / f"side-{number}") for number in range(len(orders))]
    with local_disk():
        for pipe in pipes:
            os.mkfifo(pipe)
    held = [
        replace(order, argv=["/bin/sh", "-c", _AWAIT_TURN, "sh", str(workdir), pipe, *order.argv])
        for (order, workdir), pipe in zip(orders, pipes, strict=True)
    ]
    script = _MEET + keeper_script("$first", "$second")
    keeper = Order([bash, "-c", script, "bash", *pipes], {"PATH": os.defpath})
    *sides, kept = processes.run([*held, keeper], scratch, timeout, None, cancellation)
    report = KeeperReport(kept.stdout.decode(errors="replace"))
    for number, began in enumerate(report.began):
        if ended := sides[number].ended:
            sides[number] = replace(sides[number], seconds=ended - began)
    return sides, report
