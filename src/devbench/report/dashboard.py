"""A branch's history as a web page: its trends, its regressions, one release against another."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from devbench.report import charts, html_file, numbers
from devbench.report.address import distinct, metric_address
from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.history import (
    Regression,
    by_subject,
    commit_of,
    day,
    lineages,
    regressions,
    result_of,
)
from devbench.report.html_file import Json
from devbench.report.names import NAME_LIMIT, Commit, is_hash, other_names
from devbench.report.numbers import counted
from devbench.report.rows import UNIT_LIMIT
from devbench.results.history import History, Line
from devbench.results.retention import MOST_RELEASES, is_version
from devbench.results.units import parse_unit

_SCRIPTS = ("overview.js", "dashboard.js")
_SUBJECT_LIMIT = 100
_ENDED_AFTER = 10
"""Baselines without a level. A phone may be away for a few, and a push may measure only a part."""


@dataclass(frozen=True)
class _Lineage:
    """One metric of one case on one phone or pool."""

    subject: int
    """The same for that metric and case on every device."""
    lines: Sequence[Line]
    latest: Line
    level: float
    has_ended: bool

    @property
    def owner(self) -> str:
        return self.latest.pool or self.latest.device


@dataclass(frozen=True)
class _Trend:
    """A lineage as a row of the table."""

    address: str
    benchmark: str
    device: str
    phones: str
    metric: str
    section: str
    latest: str
    regressions: list[Regression]
    drawn: Json


@dataclass(frozen=True)
class _Culprit:
    """A baseline whose pairs showed that gating metrics got worse."""

    commits: Commit
    is_range: bool
    day: str
    subject: str
    """Empty for a range, in which the last commit is no more to blame than another."""
    metrics: list[tuple[_Trend, Regression]]


@dataclass(frozen=True)
class _Choice:
    """A release or baseline that the reader can compare with another."""

    value: str
    name: str
    label: str
    place: int | None
    """That of the baseline that stands for it, if one does."""
    distance: int = 0
    """How many commits after that baseline it lies."""
    is_release: bool = False


def document(
    history: History,
    suite: str,
    context: Context,
    subjects: Mapping[str, str],
    tags: Sequence[str] = (),
    notice: str = "",
) -> str:
    """`subjects` has the first line of a commit's message by its hash, as far as it is known.

    `tags` are the repository's, newest first, whether or not a baseline stands for them.
    """
    said = [one_line(subjects.get(entry.commit, ""), _SUBJECT_LIMIT) for entry in history.entries]
    found = list(_lineages(history))
    names = _device_names(found)
    models = sorted(set(names.values()))
    trends = list(_trends(found, names, models, history, context))
    choices = [*_releases(history, tags), *_baselines(history, said)]
    entries = zip(charts.entries(history, context), said, strict=True)
    data = {
        "rows": [trend.drawn for trend in trends],
        "entries": [entry | {"subject": subject} for entry, subject in entries],
        "models": models,
        "choices": [*map(_drawn_choice, choices)],
    }
    ends = history.entries[0], history.entries[-1]
    return html_file.render(
        "dashboard.html.j2",
        html_file.scripts(_SCRIPTS, data),
        title=f"History of {counted(len({one.subject for one in found}), 'metric')}",
        suite=one_line(suite, 80),
        notice=notice,
        counted=counted,
        baselines=counted(len(history.entries), "baseline"),
        ends=[(commit_of(entry, context), day(entry)) for entry in ends],
        culprits=_culprits(trends, history, said, proved=True),
        suspects=_culprits(trends, history, said, proved=False),
        choices=choices,
        compared=_usual_comparison(choices, len(history.entries) - 1),
        trends=trends,
    )


def _lineages(history: History) -> Iterator[_Lineage]:
    for subject, kin in enumerate(by_subject(history).values()):
        for lines in lineages(kin):
            place, level, line = max(map(_last_point, lines), key=lambda point: point[0])
            has_ended = place + _ENDED_AFTER < len(history.entries)
            yield _Lineage(subject, lines, line, level, has_ended)


def _last_point(line: Line) -> tuple[int, float, Line]:
    points = reversed(list(enumerate(line.levels)))
    return next((place, level, line) for place, level in points if level is not None)


def _device_names(found: Sequence[_Lineage]) -> dict[str, str]:
    """By owner. The only one of its name that is still measured needs no id beside it."""
    lines = {one.owner: one.latest for one in found}
    live = {one.owner for one in found if not one.has_ended}
    names = {it: one_line(one.alias or one.model or one.device, 60) for it, one in lines.items()}
    uses, live_uses = Counter(names.values()), Counter(names[owner] for owner in live)
    return {
        owner: name
        if uses[name] == 1 or (owner in live and live_uses[name] == 1)
        else f"{name} ({one_line(lines[owner].device, 40)})"
        for owner, name in names.items()
    }


def _trends(
    found: Sequence[_Lineage],
    names: Mapping[str, str],
    models: Sequence[str],
    history: History,
    context: Context,
) -> Iterator[_Trend]:
    for lineage, address in zip(found, distinct(map(_address, found)), strict=True):
        line, unit = lineage.latest, one_line(lineage.latest.unit, UNIT_LIMIT)
        divisor, suffix = numbers.display_unit(lineage.level, unit)
        yield _Trend(
            address=address,
            benchmark=one_line(result_of(line).label, NAME_LIMIT),
            device=names[lineage.owner],
            phones=other_names(result_of(one).device for one in lineage.lines),
            metric=one_line(line.metric, NAME_LIMIT),
            section="ended" if lineage.has_ended else "gating" if line.gates else "secondary",
            latest=numbers.quantity(lineage.level, unit),
            regressions=regressions(history, lineage.lines, context),
            drawn={
                "subject": lineage.subject,
                "model": models.index(names[lineage.owner]),
                "unit": suffix.strip(),
                "suffix": suffix,
                "scale": charts.rounded([divisor * parse_unit(line.unit).scale])[0],
                "better": line.better,
                "gates": line.gates,
                "limit": charts.rounded([line.limit], 1 / divisor)[0],
                "lines": charts.lines(history, lineage.lines, line.unit, divisor),
            },
        )


def _address(lineage: _Lineage) -> str:
    """The phone that stands for a pool may change from one push to the next."""
    line = lineage.latest
    device = line.model if line.pool else line.device
    return metric_address(result_of(line).key, device, line.metric)


def _culprits(
    trends: list[_Trend], history: History, subjects: list[str], *, proved: bool
) -> list[_Culprit]:
    """Newest first."""
    by_place = defaultdict(list)
    for trend in trends:
        for regression in trend.regressions if trend.drawn["gates"] else ():
            if regression.is_proved == proved:
                by_place[regression.place].append((trend, regression))
    culprits = []
    for place, metrics in sorted(by_place.items(), reverse=True):
        (_, first), is_range = metrics[0], history.entries[place].is_range
        subject = "" if is_range else subjects[place]
        culprits.append(_Culprit(first.commits, is_range, first.day, subject, metrics))
    return culprits


def _releases(history: History, tags: Sequence[str]) -> Iterator[_Choice]:
    """Those that were measured, newest first; then some that were not, versions first."""
    for place, entry in reversed(list(enumerate(history.entries))):
        for tag, distance in sorted(entry.releases.items(), key=lambda it: -it[1]):
            name = one_line(tag, 60)
            label = f"{name} (as of {counted(distance, 'commit')} before it)" if distance else name
            yield _Choice(tag, name, label, place, distance, is_release=True)
    measured = {tag for entry in history.entries for tag in entry.releases}
    others = sorted((tag for tag in tags if tag not in measured), key=is_version, reverse=True)
    for tag in others[:MOST_RELEASES]:
        name = one_line(tag, 60)
        yield _Choice(tag, name, f"{name} (not measured)", None, is_release=True)


def _baselines(history: History, subjects: list[str]) -> Iterator[_Choice]:
    """Newest first."""
    for place, entry in reversed(list(enumerate(history.entries))):
        value = entry.commit[:12] if is_hash(entry.commit) else str(place)
        name = commit_of(entry, Context()).name
        words = name, day(entry), one_line(subjects[place], 50)
        yield _Choice(value, name, " ".join(filter(None, words)), place)


def _drawn_choice(choice: _Choice) -> Json:
    kind = {"isRelease": choice.is_release, "isVersion": is_version(choice.value)}
    where = {"place": choice.place, "distance": choice.distance}
    return {"value": choice.value, "name": choice.name} | where | kind


def _usual_comparison(choices: list[_Choice], newest: int) -> tuple[_Choice, _Choice]:
    """The newest baseline, against the last version before it, or the last tag, or the oldest."""
    own = next(one for one in choices if one.place == newest and not one.distance)
    earlier = (one for one in choices if one.is_release and one.place not in (None, newest))
    return max(earlier, key=lambda one: is_version(one.value), default=choices[-1]), own
