"""The items of a section: what went wrong or is worth knowing, said once for all its cases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from devbench.judge import Comparison, Remark
from devbench.report import wording
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Names
from devbench.report.numbers import counted
from devbench.results.model import Result, Results
from devbench.results.reasons import Code, Effect, Reason

LOG_LINES = 64
LOG_WIDTH = 240
_LOG_BYTES = 12_000
_LISTED, _MOST_REASONS = 3, 6
_SHOWN_APART = {Code.SIDES_DIFFER, Code.BASE_NOT_BUILT}
"""Reasons of a run that have a place of their own."""


@dataclass(frozen=True, slots=True)
class Item:
    """Something to say in sentences."""

    text: str
    subject: str = ""
    log: str = ""
    names: tuple[str, ...] = ()
    """Every case that it is about. Its subject or text lists only the first few."""


def failures(rows: Iterable[Comparison], names: Names) -> list[Item]:
    return _grouped(
        (names.case(row.result, row.metric.name if row.metric else None), *_failure(row))
        for row in rows
    )


def _failure(row: Comparison) -> tuple[str, str]:
    result = row.result
    base = result.base
    failure = result.failure or (base.failure if base else None)
    if row.metric is None and failure:
        text = _sentences(wording.failure_sentence(failure), describe(*row.notes))
        return text, _excerpt(failure.log_tail)
    if row.metric and (message := result.errors.get(row.metric.name)):
        others = (note for note in row.notes if note.code is not Code.ENTRY_FAILED)
        return _sentences("It reported an error", describe(*others)), _excerpt(message)
    return _explanation(row) or "It gave no numbers.", ""


def _explanation(row: Comparison) -> str:
    return describe(*dict.fromkeys(filter(None, (row.reason, *row.notes))))


def flaky(results: Iterable[Result], names: Names) -> list[Item]:
    items = []
    for result in results:
        if result.flaky and not result.failure:
            last = result.flaky[-1]
            count = counted(len(result.flaky), "launch", "launches")
            how = wording.failure_sentence(last, f"The last time, {last.side}")
            text = _sentences(f"{count} failed", how)
            items.append((names.case(result), text, _excerpt(last.log_tail)))
    return _grouped(items)


def unavailable(rows: Iterable[Comparison], names: Names) -> list[Item]:
    """One item for each fault of a device, and each bug of ours, however many cases it cost."""
    cases: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        result, fault = row.result, row.result.unavailable
        if fault and wording.is_bug(fault):
            subject, case = "devbench", names.case(result)
        else:
            subject, case = names.device(result), one_line(result.label, NAME_LIMIT)
        cases[subject, describe(fault) if fault else _explanation(row)][case] = None
    return [
        Item(_sentences(text, f"Not finished: {_listed([*labels])}"), subject, names=(*labels,))
        for (subject, text), labels in cases.items()
    ]


def remarks(found: Iterable[Remark], names: Names) -> list[Item]:
    return _grouped((names.case(one.result, one.metric), describe(one.reason), "") for one in found)


def differences(parts: Iterable[Results]) -> str:
    """What differs between the sides, in one sentence for all parts."""
    found = [one for part in parts for one in part.reasons if one.code is Code.SIDES_DIFFER]
    merged = {
        name: list(dict.fromkeys(each for reason in found for each in reason.facts[name]))
        for name in Code.SIDES_DIFFER.facts
    }
    return wording.sentence(Reason(code=Code.SIDES_DIFFER, facts=merged)) if found else ""


def different_work(results: Iterable[Result], names: Names) -> list[Item]:
    """One item for all that differs in a case."""
    return _grouped(
        (names.case(result), describe(*found[:_MOST_REASONS]), "")
        for result in results
        if (found := [one for one in result.reasons if Effect.DISCOUNTS in one.code.effect])
    )


def failed_builds(parts: Iterable[Results]) -> list[Item]:
    found = (one for part in parts for one in part.reasons if one.code is Code.BASE_NOT_BUILT)
    return [Item(describe(one), log=_excerpt(one.facts["log"])) for one in dict.fromkeys(found)]


def notes(parts: Sequence[Results], names: Names) -> list[Item]:
    """The reasons that stay folded."""
    results = (result for part in parts for result in part.results)
    return [
        *map(Item, _of_run(parts, in_the_open=False)),
        *_reasons(results, names, lambda effect: not effect & (Effect.UNPAIRS | Effect.NOTICE)),
    ]


def notices(parts: Sequence[Results], names: Names) -> list[str]:
    """The reasons that stand under the title."""
    results = [result for part in parts for result in part.results]
    shown = Effect.UNPAIRS | Effect.DISCOUNTS | Effect.NOTICE
    doubts = _reasons(results, names, lambda effect: effect & shown is Effect.NOTICE)
    unpaired = _reasons(results, names, lambda effect: Effect.UNPAIRS in effect)
    return [
        *_of_run(parts, in_the_open=True),
        *(f"{item.subject}: {item.text}" for item in doubts),
        *(f"No pairs were run for {item.subject}. {item.text}" for item in unpaired),
    ]


def _of_run(parts: Iterable[Results], *, in_the_open: bool) -> Iterable[str]:
    """Words that another release stored are of unknown weight, so they are not folded."""
    return dict.fromkeys(
        describe(reason)
        for part in parts
        for reason in part.reasons
        if reason.code not in _SHOWN_APART
        and in_the_open == (Effect.NOTICE in reason.code.effect or reason.code is Code.STORED_TEXT)
    )


def _reasons(
    results: Iterable[Result], names: Names, wanted: Callable[[Effect], bool]
) -> list[Item]:
    return _grouped(
        (names.case(result), describe(reason), "")
        for result in results
        for reason in result.reasons
        if wanted(reason.code.effect)
    )


def describe(*reasons: Reason) -> str:
    """Their sentences on one line, each cut to a length that leaves a remedy its room."""
    return _sentences(*(half for reason in reasons for half in wording.cause_and_remedy(reason)))


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def _excerpt(log: str) -> str:
    """A log that is too long loses its middle: a cause stands at its start or at its end."""
    lines = [
        line if len(line) <= LOG_WIDTH else f"{line[:LOG_WIDTH]}…"
        for line in plain(log).rstrip().split("\n")
    ]
    most = min(LOG_LINES, _LOG_BYTES * len(lines) // len("\n".join([*lines, ""]).encode()))
    if len(lines) > most:
        half = most // 2
        lines[half:-half] = [f"… {counted(len(lines) - 2 * half, 'line')} left out …"]
    return "\n".join(lines).strip("\n")


def _sentences(*texts: str) -> str:
    lines = filter(None, (one_line(text, 900) for text in texts))
    return " ".join(map(wording.with_full_stop, lines))


def _grouped(said: Iterable[tuple[str, str, str]]) -> list[Item]:
    """From a subject, a text and a log each: one item for all subjects that share the other two."""
    subjects: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for subject, text, log in said:
        subjects[text, log][subject] = None
    return [
        Item(text, _listed([*names]), log, (*names,)) for (text, log), names in subjects.items()
    ]
