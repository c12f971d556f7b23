"""What makes the launches of a case comparable: one reader, and one name for each thing."""

from collections.abc import Collection, Iterable, Mapping
from itertools import product

from devbench.readers import Reading, Series
from devbench.results.model import Metric
from devbench.results.reasons import Code, Reason
from devbench.results.units import factor

WALL_TIME = "wall-time"
"""The name that stands for a reader where none knows the output."""
_SYNONYMS = (
    {"inference", "NET latency", "model_run", "Method::execute"},
    {"prefill", "prompt eval"},
    {"decode", "eval"},
    {"load", "load time", "init", "session creation"},
)
"""What several runtimes call one thing."""

Rank = int | None


class KnownNames:
    """Each thing keeps the name under which it was first seen.

    A reader gives the shortest name that is unique in one output, and so another when a namesake
    appears or goes. The thing's identity stays.
    """

    def __init__(self, earlier: Iterable[Metric] = ()) -> None:
        self._known = {one.identity: one.name for one in earlier if one.identity}

    def kept(self, identities: Mapping[str, str | None]) -> dict[str, str]:
        """Given each name's identity, return the names that are to change."""
        known = {name: self._known[it] for name, it in identities.items() if it in self._known}
        given: dict[str, str] = {}
        for name in sorted(identities, key=lambda name: name not in known):
            kept = known.get(name, name)
            kept = name if kept in given else kept
            while kept in given:
                kept += " #2"
            given[kept] = name
            if identity := identities[name]:
                self._known.setdefault(identity, kept)
        return {name: kept for kept, name in given.items() if kept != name}

    def in_reading(self, reading: Reading) -> Reading:
        identities = {one.name: one.identity for one in reading.series}
        return reading.renamed(self.kept(reading.error_identities | identities))


class Matching:
    """Shared by the phones of a pool."""

    def __init__(
        self, readers: dict[Rank, str], names: KnownNames, same: Collection[str] = ()
    ) -> None:
        """`same` has what the user says of two settings' metrics, each as `NAME=NAME`."""
        self.readers = readers
        """The reader that knew each process before, and must again."""
        self.nothing_in_common: Reason | None = None
        """Set where two settings can be compared only by their wall time."""
        self.has_met = False
        self._names, self._same = names, same
        self._bases: dict[str, str] = {}
        """Base's name for each of head's that means the same."""

    def named(self, reading: Reading) -> Reading:
        return self._names.in_reading(reading).renamed(self._bases)

    def meet(self, base: Iterable[Series], head: Iterable[Series]) -> None:
        """Match the metrics of two settings, which may be two runtimes, by their first pair."""
        self.has_met = True
        bases, heads = ({one.name: one for one in side} for side in (base, head))
        for old, new in product(_only_in(bases, heads), _only_in(heads, bases)):
            is_free = new.name not in self._bases and old.name not in self._bases.values()
            if is_free and self._mean_the_same(old, new):
                self._bases[new.name] = old.name
        ours, theirs = ([n for n in side if side[n].headline] for side in (bases, heads))
        if not any(self._bases.get(name, name) in bases for name in theirs):
            self.nothing_in_common = Code.NOTHING_IN_COMMON(base=ours[:10], head=theirs[:10])

    def _mean_the_same(self, old: Series, new: Series) -> bool:
        if f"{old.name}={new.name}" in self._same or f"{new.name}={old.name}" in self._same:
            return True
        are_synonyms = any(old.name in names and new.name in names for names in _SYNONYMS)
        return are_synonyms and factor(old.unit, new.unit) is not None


def _only_in(ours: Mapping[str, Series], theirs: Collection[str]) -> list[Series]:
    return [series for name, series in ours.items() if name not in theirs]
