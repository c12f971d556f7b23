"""A stand-in `xcrun devicectl`. Usage: xcrun.py PHONES devicectl ...

It knows only commands and options that public users of the real one show, and rejects the rest. As
the real one does, it reads options anywhere before `--`, even after the bundle id. Its JSON has the
shapes of Flutter's captures; those of `info apps`, `info files`, `lockState` and the errors
are from scripts that parse them.
"""

import json
import shutil
import sys
from pathlib import Path

from phone import IPhone, RefusedError

EVERYWHERE = {"--json-output", "--timeout"}
CONTAINER = {"--device", "--domain-type", "--domain-identifier"}
COPY = CONTAINER | {"--source", "--destination"}
NAME = "A phone's own name"
FLAGS = {"--terminate-existing", "--kill", "--include-all-apps"}


class UsageError(Exception):
    pass


class CoreDeviceError(Exception):
    """Its arguments are the message and the code."""


def list_devices(phones):
    return {"devices": [describe(phone.udid, phone.state) for phone in phones]}


def describe(udid, state):
    """`sections` is "old", "both" as from Xcode 27, or "new" as once the old ones are removed."""
    connection = {"pairingState": "paired" if state["paired"] else "unpaired"}
    transport = "localNetwork" if state.get("wifi") else "wired"
    connection |= {"transportType": transport} if state["plugged"] else {}
    tunnel = "disconnected" if state["plugged"] else "unavailable"
    mode = "enabled" if state["developer_mode"] else "disabled"
    hardware = {
        "marketingName": state["model"],
        "platform": state.get("platform", "iOS"),
        "reality": state.get("reality", "physical"),
        "udid": udid,
    }
    device = {"developerModeStatus": mode, "name": NAME, "osVersionNumber": state["version"]}
    old = {
        "connectionProperties": connection | {"tunnelState": tunnel},
        "deviceProperties": device,
        "hardwareProperties": hardware | {"cpuType": {"name": "arm64e"}},
    }
    new = {
        "connection": connection | {"state": tunnel},
        "hardware": hardware,
        "software": {"osVersionNumber": {"stringValue": state["version"]}},
        "state": {"developerModeStatus": {mode: {}}, "name": NAME},
    }
    if int(state["version"].partition(".")[0]) < 17:
        # https://github.com/tauri-apps/cargo-mobile2/pull/443
        old = {
            "connectionProperties": {"pairingState": "unpaired", "tunnelState": "unavailable"},
            "deviceProperties": {"bootState": "booted", "ddiServicesAvailable": False},
            "hardwareProperties": {},
        }
        new = {
            "connection": {"pairingState": "unsupported"},
            "hardware": {"platform": "iOS", "productType": "iPhone10,6"},
            "state": {"bootState": "booted"},
        }
    sections = {"old": old, "both": old | {"properties": new}, "new": {"properties": new}}
    return {"identifier": f"COREDEVICE-{udid}"} | sections[state.get("sections", "old")]


def lock_state(phone, options):
    return {"passcodeRequired": phone.state["locked"], "unlockedSinceBoot": True}


def install(phone, options, app):
    bundle_id = phone.install(Path(app))
    installed = {"bundleID": bundle_id, "installationURL": phone.location(bundle_id)}
    return {"installedApplications": [installed]}


def apps(phone, options):
    hidden = () if "--include-all-apps" in options else phone.state.get("from_app_store", ())
    listed = phone.apps().keys() - hidden
    return {"apps": [{"bundleIdentifier": one, "url": phone.location(one)} for one in listed]}


def container(phone, options):
    if options["--domain-type"] != "appDataContainer":
        raise UsageError(f"The value '{options['--domain-type']}' is invalid for '--domain-type'")
    return phone.container(options["--domain-identifier"])


def files(phone, options):
    root = container(phone, options)
    paths = (str(path.relative_to(root)) for path in root.rglob("*"))
    return {"files": [{"name": path, "relativePath": path} for path in paths]}


def copy_to(phone, options):
    phone.push(Path(options["--source"]), container(phone, options) / options["--destination"])
    return {}


def copy_from(phone, options):
    source = container(phone, options) / options["--source"]
    if not source.exists():
        raise CoreDeviceError(f"Failed to retrieve the file node for {options['--source']}", 7000)
    (shutil.copytree if source.is_dir() else shutil.copyfile)(source, options["--destination"])
    return {}


def launch(phone, options, bundle_id, *args):
    if "--terminate-existing" in options:
        phone.terminate(bundle_id)
    env = json.loads(options.get("--environment-variables", "{}"))
    pid = phone.running().get(bundle_id) or phone.launch(bundle_id, list(args), env)
    return {"process": {"processIdentifier": pid}}


def processes(phone, options):
    apps = [
        {"executable": f"{phone.location(bundle_id)}Bench", "processIdentifier": pid}
        for bundle_id, pid in phone.running().items()
    ]
    system = [
        {"processIdentifier": 0},
        {"executable": "file:///sbin/launchd", "processIdentifier": 1},
    ]
    return {"runningProcesses": system + apps}


def terminate(phone, options):
    for bundle_id, pid in phone.running().items():
        if str(pid) == options["--pid"]:
            phone.terminate(bundle_id)
            return {}
    raise RefusedError("No such process")


# The function, its required options, its other options, and the least and most operands.
COMMANDS = {
    "list devices": (list_devices, set(), set(), 0, 0),
    "device info lockState": (lock_state, {"--device"}, set(), 0, 0),
    "device info apps": (apps, {"--device"}, {"--include-all-apps"}, 0, 0),
    "device info files": (files, CONTAINER, set(), 0, 0),
    "device info processes": (processes, {"--device"}, set(), 0, 0),
    "device install app": (install, {"--device"}, set(), 1, 1),
    "device copy to": (copy_to, COPY, {"--user"}, 0, 0),
    "device copy from": (copy_from, COPY, {"--user"}, 0, 0),
    "device process launch": (
        launch,
        {"--device"},
        {"--terminate-existing", "--environment-variables"},
        1,
        999,
    ),
    "device process terminate": (terminate, {"--device", "--pid"}, {"--kill"}, 0, 0),
}


def parse(words):
    name = next((name for name in COMMANDS if words[: len(name.split())] == name.split()), None)
    if name is None:
        raise UsageError(f"Unexpected argument '{' '.join(words[:3])}'")
    _, required, optional, least, most = COMMANDS[name]
    options, operands, rest = {}, [], iter(words[len(name.split()) :])
    for word in rest:
        if word == "--":
            operands += rest
        elif not word.startswith("-"):
            operands.append(word)
        elif word not in required | optional | EVERYWHERE:
            raise UsageError(f"Unknown option '{word}'")
        else:
            options[word] = word in FLAGS or next(rest, None)
    if missing := [option for option in required if not options.get(option)]:
        raise UsageError(f"Missing expected argument '{missing[0]}'")
    if not least <= len(operands) <= most:
        raise UsageError(f"{len(operands)} unexpected arguments")
    return name, options, operands


def run(folder, name, options, operands):
    phones = [IPhone(path) for path in sorted(folder.glob("*"))]
    if name == "list devices":
        return list_devices(phones)
    phone = next((phone for phone in phones if phone.udid == options["--device"]), None)
    if not phone or not phone.state["plugged"]:
        message = "CoreDeviceService was unable to locate a device matching the requested device identifier."  # noqa: E501
        raise CoreDeviceError(message, 1011)
    if not phone.state["developer_mode"]:
        raise CoreDeviceError("The operation failed because Developer Mode is disabled.", 10005)
    try:
        return COMMANDS[name][0](phone, options, *operands)
    except RefusedError as refusal:
        raise CoreDeviceError(str(refusal), 10002) from None


def main(folder, tool, *words):
    if tool != "devicectl":
        print(f'xcrun: error: unable to find utility "{tool}"', file=sys.stderr)
        return 72
    try:
        name, options, operands = parse(list(words))
        document = {"result": run(Path(folder), name, options, operands)}
    except UsageError as error:
        print(f"Error: {error}\n  See 'devicectl --help' for more information.", file=sys.stderr)
        return 64
    except CoreDeviceError as error:
        (message, code), domain = error.args, "com.apple.dt.CoreDeviceError"
        print(f"ERROR: {message} ({domain} error {code} (0x{code:X}))", file=sys.stderr)
        described = {"NSLocalizedDescription": {"string": message}}
        document = {"error": {"code": code, "domain": domain, "userInfo": described}}
    document["info"] = {
        "arguments": [tool, *words],
        "commandType": ".".join([tool, *name.split()]),
        "outcome": "failed" if "error" in document else "success",
    }
    print("10:04:12  Acquired tunnel connection to device.")
    if "--json-output" in options:
        Path(options["--json-output"]).write_text(json.dumps(document))
    return int("error" in document)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
