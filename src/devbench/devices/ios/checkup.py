"""`devbench doctor` on an iPhone, which runs nothing that its owner has not signed."""

import json
import re
from collections.abc import Sequence

from devbench.devices import probing
from devbench.devices.findings import Checklist, Limits
from devbench.devices.ios import devicectl, idb
from devbench.devices.ios.backend import ListedPhone
from devbench.devices.ios.device import IPhone
from devbench.devices.protocol import Attached, Preparation
from devbench.devices.transcript import Exchange


def examine(attached: Attached, limits: Limits, findings: Checklist) -> None:
    device = attached.connect()
    assert isinstance(device, IPhone)
    findings.begin("lease")
    with device.session(Preparation(lease_seconds=0)):
        findings.fine("No other job of this machine has it.")
        findings.begin("lock")
        device.backend.check()
        if isinstance(device.backend, devicectl.Devicectl):
            findings.fine("It answers devicectl, and is unlocked.")
            findings.begin("processes")
            findings.fine(f"It lists {len(device.backend.processes())}, so a crash can be seen.")
        else:
            findings.absent("It answers idb, which cannot see a lock.", "Keep it unlocked.")
        probing.weigh_condition(device.condition(), limits, findings)
    findings.begin("launch")
    findings.absent(
        "Installing, copying and launching take an app that is signed for it.",
        "They were not tried: run the app of examples/ios with `--mode debug`.",
    )
    findings.begin("counters", vital=False)
    findings.absent("iOS gives no counters, clocks or profiles.", "An app must print its own.")


def replay(exchanges: Sequence[Exchange]) -> dict[str, object]:
    """Read the listings again."""
    phones: list[ListedPhone] = []
    for one in exchanges:
        if one.status != 0:
            continue
        if one.command.startswith("xcrun devicectl list devices") and one.stdout.startswith("{"):
            entries = json.loads(one.stdout).get("result", {}).get("devices", [])
            phones += filter(None, map(devicectl.parse_phone, entries))
        elif re.fullmatch(r"idb .*(list-targets|describe) --json", one.command):
            phones += idb.parse_phones(one.stdout, simulators="describe" in one.command)
    listed = [phone.info.model_dump(exclude={"alias"}) | {"state": phone.state} for phone in phones]
    return {"phones": listed}
