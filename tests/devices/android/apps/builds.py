"""Staging APKs, and reading their launches."""

from devbench.readers import read_output


class Stager:
    def __init__(self, bench):
        self.bench = bench

    def __call__(self, app, tests=None, model=None, splits=()):
        files = {"tests.apk": self._bytes(tests)} if tests else {}
        files |= {"model.bin": model} if model else {}
        names = [f"part {number}.apk" for number in range(len(splits))]
        files |= {name: self._bytes(split) for name, split in zip(names, splits, strict=True)}
        return self.bench.stage(
            self._bytes(app),
            files,
            {"model": "model.bin"} if model else {},
            name="my app.apk",
            kind="apk",
            splits=names,
            test_apk="tests.apk" if tests else None,
        )

    def on_release(self, sdk):
        """Give the phone another API level, and have the session find that out."""
        self.bench.phone.set_properties({"ro.build.version.sdk": sdk})
        self.bench.device.recover()

    def _bytes(self, app):
        return app.write(self.bench.folder / "built.apk").read_bytes()


def reading(launch):
    assert launch.failure is None
    return read_output([data.decode() for data in (*launch.files.values(), launch.stdout)])


def levels(launch):
    """Each headline metric's samples, rounded down to drop the stand-ins' jitter."""
    return {
        series.name: [int(sample // 10 * 10) for samples in series.processes for sample in samples]
        for series in reading(launch).series
        if series.headline
    }


def level(launch):
    """The one value of all samples of the one headline metric."""
    (samples,) = levels(launch).values()
    (value,) = set(samples)
    return value
