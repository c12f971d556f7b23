"""The data sets: real ones, which are not part of this repository, and synthetic ones."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.accuracy import noise

# Sessions are named for their commits. Within each group the benchmarks' source is the same.
_KERNELS = ("96d51c8 8e0bd16 81c87a4", "56f3a15 f7be5dd", "ed0c023 5a17d3e")
_KERNELS += ("6c43128 4573e63 e8eebf3",)
_OTHER_KERNELS = "9820e2a 5a9dbd4"
_DENSE = ("6c43128 4573e63 e8eebf3",)
_OTHER_DENSE = "1abb471 729e0d0 f7be5dd 02ce968 bb169a4 aa444aa 5a9dbd4"
# CPython 3.13 after its feature freeze, each a profile-guided build; then the builds before it.
_FROZEN = ("edb6883 6b10467 34a6d89 6725c78 3a83b17 c15f94d a19bb26",)
_BEFORE_FREEZE = "2268289 44995aa 2404cd9 9820e2a 5a9dbd4"

_SAMPLES = Path(__file__).parents[3] / "shared"

_read = cache(noise.read)


@dataclass(frozen=True)
class Dataset:
    name: str
    file: str
    suite: str
    same_code: tuple[str, ...] = ()
    other_code: str = ""
    hot: bool = False
    """Adds synthetic heat, throttling, an order effect and offsets between sittings."""

    def load(self, folder: Path) -> noise.Noise:
        suite = _read(folder / self.file)[self.suite]
        if self.same_code:
            return noise.related_sittings(suite, self.same_code, self.other_code)
        return noise.separate_series(suite)


@dataclass(frozen=True)
class Synthetic:
    name: str
    deviation: float
    strays: float
    drift: float
    hot: bool = False

    def load(self, _folder) -> noise.Noise:
        return noise.synthetic(self.deviation, self.strays, self.drift)


SYNTHETIC = (
    Synthetic("Synthetic, quiet", deviation=0.005, strays=0.005, drift=0.005),
    Synthetic("Synthetic, noisy", deviation=0.03, strays=0.05, drift=0.015),
    Synthetic("Synthetic, hot", deviation=0.03, strays=0.05, drift=0.015, hot=True),
)
KNOWN = (
    Dataset("Pixel", "phones-kernels.csv.gz", "pixel-cifar-sparse", _KERNELS, _OTHER_KERNELS),
    Dataset("OnePlus", "phones-kernels.csv.gz", "oneplus-cifar-sparse", _KERNELS, _OTHER_KERNELS),
    Dataset("Pixel 4a start-up", "pixel4a-startup.csv.gz", "pixel4a-startup"),
    Dataset("M1", "pyperf-m1.csv.gz", "pyperf-m1", _FROZEN, _BEFORE_FREEZE),
    Dataset("Xeon", "pyperf-xeon.csv.gz", "pyperf-xeon", _FROZEN, _BEFORE_FREEZE),
    Dataset("M1, hot", "pyperf-m1.csv.gz", "pyperf-m1", _FROZEN, _BEFORE_FREEZE, hot=True),
    Dataset("Pixel, dense", "phones-kernels.csv.gz", "pixel-cifar-dense", _DENSE, _OTHER_DENSE),
    Dataset("OnePlus, dense", "phones-kernels.csv.gz", "oneplus-cifar-dense", _DENSE, _OTHER_DENSE),
    Dataset("JMH", "jmh.csv.gz", "jmh"),
    Dataset("Page loads", "phone-pwa-load.csv.gz", "pwa-load"),
)


def outside_folder() -> Path | None:
    """Where the `KNOWN` data sets are; None if nobody said, and they are not beside the clone."""
    named = os.environ.get("DEVBENCH_SAMPLES")
    folder = Path(named or _SAMPLES) / "noise" / "data"
    return folder if named or folder.is_dir() else None


def in_file(path: Path) -> list[Dataset]:
    """Each suite of any CSV."""
    return [Dataset(suite, path.name, suite) for suite in _read(path)]
