"""Building APKs. The stand-ins never read a manifest: each APK also tells them its facts."""

import os
import platform
import shlex
import subprocess
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.rig import needs

RUNNER = "androidx.test.runner.AndroidJUnitRunner"
LAUNCHER = """<intent-filter>
    <action android:name="android.intent.action.MAIN"/>
    <category android:name="android.intent.category.LAUNCHER"/>
</intent-filter>"""
RECEIVER = '<receiver android:name="androidx.profileinstaller.ProfileInstallReceiver"/>'


def manifest(package, body, split=""):
    namespace = 'xmlns:android="http://schemas.android.com/apk/res/android"'
    names = f'package="{package}"' + f' split="{split}"' * bool(split)
    return f"<manifest {namespace} {names}>{body}</manifest>"


@cache
def compiled(xml, tool="aapt", *, utf8=False):
    """With `utf8`, aapt2 compiles it as a resource: those have UTF-8 strings, as AGP's may."""
    root = needs.rig("aapt") / "root/usr"
    libraries = root / f"lib/{platform.machine()}-linux-gnu"
    env = {**os.environ, "LD_LIBRARY_PATH": f"{libraries}/android:{libraries}:{root}/lib/p7zip"}
    framework = ["-I", root / "share/android-framework-res/framework-res.apk"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*args):
            program = root / "lib/android-sdk/build-tools/debian" / tool
            subprocess.run([program, *args], cwd=folder, env=env, check=True)

        (folder / "AndroidManifest.xml").write_text(xml, encoding="utf-8")
        link = ["link", "--manifest", "AndroidManifest.xml", "-o", "out.apk", *framework]
        if tool == "aapt":
            run("package", "-M", "AndroidManifest.xml", "-F", "out.apk", *framework)
        elif utf8:
            (folder / "xml").mkdir()
            (folder / "xml/copy.xml").write_text(xml, encoding="utf-8")
            run("compile", "xml/copy.xml", "-o", ".")
            run(*link, "--no-auto-version", "xml_copy.xml.flat")
        else:
            run(*link)
        with zipfile.ZipFile(folder / "out.apk") as apk:
            return apk.read("res/xml/copy.xml" if utf8 else "AndroidManifest.xml")


def pack(path, entries):
    """Nothing is compressed or dated: `pm` finds its facts with grep, and equal APKs are equal."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as apk:
        for name, data in entries.items():
            apk.writestr(zipfile.ZipInfo(name), data)
    return path


@dataclass(frozen=True)
class App:
    """`code` runs at each start; bin/am says what it may use. An empty `key` is no signature."""

    package: str = "com.example.app"
    version: int = 1
    key: str = "release"
    ms: int = 400
    code: str = ":"
    test_only: bool = False
    debuggable: bool = False
    min_sdk: int = 26
    abi: str = ""
    permissions: tuple[str, ...] = ()
    launcher: bool = True
    split: str = ""
    needs_splits: int = 0
    authority: str = ""
    baseline_profile: bool = False
    profile_installer: bool = False

    def write(self, path):
        facts = [f"{name}={shlex.quote(str(value))}" for name, value in self._facts().items()]
        lines = [*facts, "code() {", *self.code.splitlines(), "}"]
        return pack(
            path,
            {
                "AndroidManifest.xml": compiled(manifest(self.package, self._body(), self.split)),
                "assets/rig": "".join(f"\n#rig#{line}" for line in lines) + "\n",
            }
            | ({"assets/dexopt/baseline.prof": "pro"} if self.baseline_profile else {}),
        )

    def _facts(self):
        names = ("package", "version", "key", "ms", "test_only", "min_sdk", "abi", "debuggable")
        names += ("split", "needs_splits", "authority", "baseline_profile", "profile_installer")
        return {name: getattr(self, name) for name in names} | {
            "permissions": " ".join(self.permissions),
            "exported": "com.example.ui.MainActivity com.example.ui.SearchActivity",
            "private": "com.example.ui.PrivateActivity",
        }

    def _body(self):
        uses = "".join(f'<uses-permission android:name="{name}"/>' for name in self.permissions)
        return f"""{uses}<application android:debuggable="{str(self.debuggable).lower()}">
            <activity android:name="com.example.ui.SearchActivity" android:exported="true"/>
            <activity android:name="com.example.ui.PrivateActivity"/>
            <activity android:name="com.example.ui.MainActivity" android:exported="true">
                {LAUNCHER * self.launcher}
            </activity>
            {RECEIVER * self.profile_installer}
        </application>"""


@dataclass(frozen=True)
class Benchmarks(App):
    """A test APK, which by default instruments itself. Its `code` is its tests."""

    package: str = "com.example.benchmark"
    code: str = "macro startup com.example.app"
    test_only: bool = True
    target: str = ""

    def _facts(self):
        return super()._facts() | {"runner": RUNNER, "target": self.target or self.package}

    def _body(self):
        target = f'android:targetPackage="{self.target or self.package}"'
        return f'<instrumentation android:name="{RUNNER}" {target}/><application/>'
