"""One side's APKs: an app, its tests, or both."""

from dataclasses import dataclass

from devbench.devices.android.apps.manifest import Manifest, read_manifest
from devbench.errors import DevbenchError
from devbench.results.payload import LocalPayload


@dataclass(frozen=True)
class Apk:
    name: str
    """Its path in the payload."""
    sha256: str
    manifest: Manifest

    @property
    def package(self) -> str:
        return self.manifest.package


def read_apks(local: LocalPayload) -> list[Apk]:
    """The app comes first, and the tests last."""
    payload = local.payload
    apks = [
        Apk(name, payload.files[name].sha256, read_manifest(local.sources[name], name))
        for name in dict.fromkeys([payload.program, payload.test_apk or payload.program])
    ]
    app, last = apks[0], apks[-1]
    tests = last.manifest.tests
    if payload.test_apk and not tests:
        raise DevbenchError(
            f"{last.name} holds no tests: its manifest has no <instrumentation>. "
            "Give the app as `apk`, and the benchmark module's APK as `test-apk`."
        )
    if app is not last and app.package == last.package:
        raise DevbenchError(
            f"{app.name} and {last.name} are both {app.package}, so only one can be installed. "
            "Give a Microbenchmark's APK alone, as `apk`."
        )
    if tests and tests.target not in (app.package, last.package):
        raise DevbenchError(
            f"{last.name} holds tests of {tests.target}, which is not in the benchmark. "
            "Give that app as `apk`, and its tests as `test-apk`."
        )
    return apks
