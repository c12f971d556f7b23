"""Apps for the test phones: APKs whose manifests aapt compiles, and stand-ins for `pm` and `am`.

    android = Android(lab.phone(model="Pixel 8", serial="PIXEL8"))
    App(ms=400).write(folder / "app.apk")

There is no Android runtime. An APK carries shell code, which `am` runs in its place, and the times
that `am` prints are those that the code asks for. The stand-ins keep state, and answer and refuse
in the words of AOSP's `PackageManagerShellCommand`, `ActivityManagerShellCommand` and `Instrument`.
"""

from tests.rig.phones.apps.android import Android
from tests.rig.phones.apps.apks import App, Benchmarks

__all__ = ["Android", "App", "Benchmarks"]
