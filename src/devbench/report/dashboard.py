"""A branch's history as a web page: its trends, its regressions, one release against another."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from devbench.report import charts, html_file, numbers
from devbench.report.address import distinct, metric_address
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.history import Regression, by_subject, day, lineage, regressions, result_of
from devbench.report.html_file import Json
from devbench.report.names import NAME_LIMIT, Commit, Names, commit, is_hash
from devbench.report.numbers import counted
from devbench.report.rows import UNIT_LIMIT
from devbench.results.history import Entry, History, Line
from devbench.results.units import parse_unit

_SCRIPTS = ("dashboard.js",)
_SUBJECT_LIMIT = 100


@dataclass(frozen=True)
class Release:
    tag: str
    commit: str
    """The baseline that stands for it."""
    distance: int = 0
    """How many commits that lies before the tag."""


@dataclass(frozen=True)
class _Trend:
    """One metric of one case on one device, as a row of the table."""

    address: str
    benchmark: str
    device: str
    metric: str
    section: str
    latest: str
    regressions: list[Regression]
    """Those on this device, and not on one that it took over from."""
    drawn: Json


@dataclass(frozen=True)
class _Culprit:
    """A baseline whose pairs proved that gating metrics got worse."""

    commit: Commit
    day: str
    subject: str
    since: Commit | None
    """The baseline before it, with a link to all commits between, unless that is its parent."""
    metrics: list[tuple[_Trend, Regression]]


@dataclass(frozen=True)
class _Choice:
    """A release or baseline that the reader can compare with another."""

    value: str
    label: str
    place: int
    is_release: bool


def document(
    history: History,
    suite: str,
    context: Context,
    subjects: Mapping[str, str],
    releases: Sequence[Release],
) -> str:
    """`subjects` has the first line of a commit's message by its hash, as far as it is known."""
    said = [one_line(subjects.get(entry.commit, ""), _SUBJECT_LIMIT) for entry in history.entries]
    trends = list(_trends(history, context))
    culprits = _culprits(trends, history, said, context)
    choices = _choices(history, said, releases)
    entries = zip(charts.entries(history, context), said, strict=True)
    data = {
        "rows": [trend.drawn for trend in trends],
        "entries": [entry | {"subject": subject} for entry, subject in entries],
        "places": {choice.value: choice.place for choice in choices},
        "releases": [choice.value for choice in choices if choice.is_release],
    }
    ends = history.entries[0], history.entries[-1]
    return html_file.render(
        "dashboard.html.j2",
        html_file.scripts(_SCRIPTS, data),
        title=f"History of {counted(len(trends), 'metric')}",
        suite=one_line(suite, 80),
        baselines=counted(len(history.entries), "baseline"),
        ends=[(_named(entry.commit, context), day(entry)) for entry in ends],
        culprits=culprits,
        regressed=counted(len(culprits), "baseline"),
        choices=choices,
        compared=_usual_comparison(choices),
        trends=trends,
    )


def _trends(history: History, context: Context) -> Iterator[_Trend]:
    rows = [
        (case, lineage(kin, device))
        for (case, _), kin in by_subject(history).items()
        for device in dict.fromkeys(line.device for line in kin)
    ]
    names = Names(result_of(lines[-1]).device for _, lines in rows)
    addresses = (metric_address(case, lines[-1].device, lines[-1].metric) for case, lines in rows)
    for (_, lines), address in zip(rows, distinct(addresses), strict=True):
        place, level, line = _latest(lines)
        result, unit = result_of(line), one_line(line.unit, UNIT_LIMIT)
        divisor, suffix = numbers.display_unit(level, unit)
        found = regressions(history, (one for one in lines if one.device == line.device), context)
        ended = place < len(history.entries) - 1
        yield _Trend(
            address=address,
            benchmark=one_line(result.label, NAME_LIMIT),
            device=names.device(result),
            metric=one_line(line.metric, NAME_LIMIT),
            section="ended" if ended else "gating" if line.gates else "secondary",
            latest=numbers.quantity(level, unit),
            regressions=found,
            drawn={
                "unit": suffix.strip(),
                "suffix": suffix,
                "scale": charts.rounded([divisor * parse_unit(line.unit).scale])[0],
                "better": line.better,
                "gates": line.gates,
                "lines": charts.lines(history, lines, line.unit, divisor),
            },
        )


def _latest(lines: Sequence[Line]) -> tuple[int, float, Line]:
    """The place, level and line of the last point of the newest line's device."""
    points = (
        (place, level, line)
        for line in lines
        if line.device == lines[-1].device
        for place, level in enumerate(line.levels)
        if level is not None
    )
    return max(points, key=lambda point: point[0])


def _culprits(
    trends: list[_Trend], history: History, subjects: list[str], context: Context
) -> list[_Culprit]:
    """Newest first."""
    by_place = defaultdict(list)
    for trend in trends:
        for regression in trend.regressions if trend.drawn["gates"] else ():
            by_place[regression.place].append((trend, regression))
    culprits = []
    for place, metrics in sorted(by_place.items(), reverse=True):
        entry = history.entries[place]
        named, since = _named(entry.commit, context), _since(entry, context)
        culprits.append(_Culprit(named, day(entry), subjects[place], since, metrics))
    return culprits


def _since(entry: Entry, context: Context) -> Commit | None:
    if entry.parent or not entry.base:
        return None
    linked = context.repository_url and is_hash(entry.base) and is_hash(entry.commit)
    url = f"{context.repository_url}/compare/{entry.base}...{entry.commit}" if linked else None
    return Commit(_named(entry.base, context).name, url)


def _named(sha: str, context: Context) -> Commit:
    return commit(sha, context) or Commit("?", None)


def _choices(history: History, subjects: list[str], releases: Sequence[Release]) -> list[_Choice]:
    """The releases and then the baselines, each newest first."""
    places = {entry.commit: place for place, entry in enumerate(history.entries)}
    choices = []
    for release in sorted(releases, key=lambda one: (-places[one.commit], -one.distance)):
        tag = label = one_line(release.tag, 60)
        if release.distance:
            label += f" (as of {counted(release.distance, 'commit')} before it)"
        choices.append(_Choice(tag, label, places[release.commit], is_release=True))
    for place, entry in reversed(list(enumerate(history.entries))):
        value = entry.commit[:12] if is_hash(entry.commit) else str(place)
        words = _named(entry.commit, Context()).name, day(entry), one_line(subjects[place], 50)
        choices.append(_Choice(value, " ".join(filter(None, words)), place, is_release=False))
    return choices


def _usual_comparison(choices: list[_Choice]) -> tuple[_Choice, _Choice]:
    """The newest baseline, against the last release before it or else the oldest baseline."""
    newest = max(choices, key=lambda choice: choice.place)
    earlier = (choice for choice in choices if choice.is_release and choice.place < newest.place)
    return next(earlier, choices[-1]), newest
