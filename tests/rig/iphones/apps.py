"""Apps for the test iPhones."""

import json
import plistlib
import stat
import zipfile

from tests.rig.iphones.phone import SEAL, seal

BUNDLE_ID = "com.example.bench"
_PROLOGUE = """#!/bin/sh
cd "$HOME" && exec > tmp/BENCH_LOG 2>&1
trap 'echo "exit $?" > tmp/done && mv tmp/done tmp/BENCH_DONE' EXIT
"""


def make_app(folder, program, **info):
    """A signed `Bench.app` whose executable is these bytes, with a link and a second program."""
    app = folder / "Bench.app"
    (app / "Frameworks/A").mkdir(parents=True, exist_ok=True)
    for name, contents in {"Bench": program, "Frameworks/A/Kit": b"a framework"}.items():
        (app / name).write_bytes(contents)
        (app / name).chmod(0o755)
    if not (app / "Frameworks/Current").is_symlink():
        (app / "Frameworks/Current").symlink_to("A")
    names = {
        "CFBundleIdentifier": BUNDLE_ID,
        "CFBundleExecutable": "Bench",
        "CFBundleName": "Bench",
    }
    (app / "Info.plist").write_bytes(plistlib.dumps(names | info, fmt=plistlib.FMT_BINARY))
    (app / SEAL).parent.mkdir(exist_ok=True)
    (app / SEAL).write_text(json.dumps(seal(app), sort_keys=True))
    return app


def script_app(folder, script, **info):
    """The script runs in the container, logged; unless it is killed, the done file follows."""
    return make_app(folder, f"{_PROLOGUE}{script}\n".encode(), **info)


def zip_app(app):
    ipa = app.with_suffix(".ipa")
    with zipfile.ZipFile(ipa, "w") as archive:
        for path in sorted(app.rglob("*")):
            name = f"Payload/{path.relative_to(app.parent)}"
            if path.is_symlink():
                link = zipfile.ZipInfo(name)
                link.external_attr = (stat.S_IFLNK | 0o755) << 16
                archive.writestr(link, str(path.readlink()))
            else:
                archive.write(path, name)
    return ipa
