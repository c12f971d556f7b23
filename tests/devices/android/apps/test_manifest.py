import contextlib
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.devices.android.apps.apk import parse_binary_xml, read_manifest
from devbench.system.errors import DevbenchError
from tests.rig import needs
from tests.rig.phones.apps.apks import LAUNCHER, compiled, manifest, pack

LONG = "Écran" + "a" * 200
BUSY = manifest(
    "com.example.shop",
    f"""<uses-permission android:name="android.permission.CAMERA"/>
    <uses-permission-sdk-23 android:name="android.permission.RECORD_AUDIO"/>
    <instrumentation android:name=".Runner" android:targetPackage="com.example.other"/>
    <application android:debuggable="true" android:label="{"x" * 30000}">
        <activity android:name=".Old" android:enabled="false">{LAUNCHER}</activity>
        <activity android:name="Halves">
            <intent-filter><action android:name="android.intent.action.MAIN"/></intent-filter>
            <intent-filter>
                <category android:name="android.intent.category.LAUNCHER"/>
            </intent-filter>
        </activity>
        <service android:name=".Sync">{LAUNCHER}</service>
        <activity android:name="org.library.Outer$Inner"/>
        <activity-alias android:name=".{LONG}" android:targetActivity=".Halves">
            {LAUNCHER}
        </activity-alias>
        <activity android:name="leakcanary.Launcher">{LAUNCHER}</activity>
    </application>""",
)
SMALL = manifest(
    "a.b", f'<application><activity android:name=".C">{LAUNCHER}</activity></application>'
)


def read(tmp_path, data):
    return read_manifest(pack(tmp_path / "a.apk", {"AndroidManifest.xml": data}), "a.apk")


@pytest.mark.parametrize("utf8", [False, True])
def test_it_reads_what_aapt2_compiled(tmp_path, utf8):
    data = compiled(BUSY, "aapt2", utf8=utf8)
    assert (LONG.encode() in data) == utf8
    found = read(tmp_path, data)
    assert (found.package, found.debuggable) == ("com.example.shop", True)
    assert found.launcher == f"com.example.shop.{LONG}"
    assert found.activities[:2] == ("com.example.shop.Halves", "org.library.Outer$Inner")
    assert (found.tests.name, found.tests.target) == (
        "com.example.shop.Runner",
        "com.example.other",
    )
    assert found.permissions == {"android.permission.CAMERA", "android.permission.RECORD_AUDIO"}


def test_it_reads_androids_own_manifest():
    apk = needs.rig("aapt") / "root/usr/share/android-framework-res/framework-res.apk"
    with zipfile.ZipFile(apk) as archive:
        root = parse_binary_xml(archive.read("AndroidManifest.xml"))
    assert root.get("package") == "android"
    assert "android.permission.CAMERA" in {
        each.get("0x01010003") for each in root.iter("permission")
    }


def test_attributes_are_known_by_id_when_a_shrinker_has_renamed_them(tmp_path):
    data, name = compiled(SMALL), "name".encode("utf-16-le")
    assert name in data
    assert read(tmp_path, data.replace(name, "zzzz".encode("utf-16-le"))).launcher == "a.b.C"


def test_a_package_name_that_android_would_refuse_never_reaches_a_script(tmp_path):
    data = compiled(SMALL).replace("a.b".encode("utf-16-le"), "a b".encode("utf-16-le"))
    with pytest.raises(DevbenchError, match="'a b' is not the name of a package"):
        read(tmp_path, data)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"BundleConfig.pb": "", "base/manifest/AndroidManifest.xml": ""}, "is an app bundle"),
        ({"toc.pb": "", "splits/base-master.apk": ""}, "or a set of APKs"),
        ({"classes.dex": ""}, "it has no AndroidManifest.xml"),
        ({"AndroidManifest.xml": SMALL}, "it is not compiled XML"),
    ],
)
def test_another_kind_of_archive_is_named(tmp_path, entries, message):
    with pytest.raises(DevbenchError, match=message):
        read_manifest(pack(tmp_path / "a.apk", entries), "a.apk")


def test_a_file_that_is_cut_short_is_refused(tmp_path):
    data = compiled(SMALL)
    for length in range(len(data)):
        with pytest.raises(ValueError, match="cut short"):
            parse_binary_xml(data[:length])
    apk = pack(tmp_path / "a.apk", {"AndroidManifest.xml": data})
    apk.write_bytes(apk.read_bytes()[:-30])
    with pytest.raises(DevbenchError, match=r"a\.apk is not an APK"):
        read_manifest(apk, "a.apk")


def test_damage_anywhere_gives_a_manifest_or_a_clear_error(tmp_path):
    whole = compiled(SMALL)

    @given(st.lists(st.tuples(st.integers(0, len(whole) - 1), st.integers(0, 255)), min_size=1))
    def check(changes):
        data = bytearray(whole)
        for at, value in changes:
            data[at] = value
        with contextlib.suppress(DevbenchError):
            assert "." in read(tmp_path, bytes(data)).package

    check()
