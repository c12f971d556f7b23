"""What went wrong, or is worth knowing, in sentences. What many cases share is said once."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from devbench.judge.judgement import Comparison, Remark
from devbench.judge.wording import counted
from devbench.report.escape import one_line, plain
from devbench.report.names import NAME_LIMIT, Names
from devbench.report.section import Item
from devbench.results.model import Failure, Problem, Result

LOG_LINES = 20
LOG_WIDTH = 240
_LISTED = 3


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
        return _sentences(_it(failure), *row.notes), log_tail(failure.log_tail)
    if row.metric and (message := result.errors.get(row.metric.name)):
        others = (note for note in row.notes if note != message)
        return _sentences("It reported an error", *others), log_tail(message)
    return _sentences(*row.notes) or "It gave no numbers.", ""


def flaky(results: Iterable[Result], names: Names) -> list[Item]:
    items = []
    for result in results:
        if result.flaky and not result.failure:
            last = result.flaky[-1]
            count = counted(len(result.flaky), "launch", "launches")
            text = _sentences(f"{count} failed", _it(last, f"The last time, {last.side}"))
            items.append((names.case(result), text, log_tail(last.log_tail)))
    return _grouped(items)


def unavailable(rows: Iterable[Comparison], names: Names) -> list[Item]:
    """One item for each fault of a device, however many cases it cost."""
    cases: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for row in rows:
        problem = row.result.unavailable
        text = describe(problem) if problem else _sentences(*row.notes)
        cases[names.device(row.result), text][one_line(row.result.label, NAME_LIMIT)] = None
    return [
        Item(_sentences(text, f"Not finished: {listed(list(labels))}"), subject=device)
        for (device, text), labels in cases.items()
    ]


def remarks(found: Iterable[Remark], names: Names) -> list[Item]:
    return _grouped(
        (names.case(remark.result, remark.metric), _sentences(remark.text), "") for remark in found
    )


def notes(results: Iterable[Result], names: Names) -> list[Item]:
    return _grouped(
        (names.case(result), _sentences(note), "") for result in results for note in result.notes
    )


def unpaired(results: Iterable[Result], names: Names) -> list[str]:
    items = _grouped((names.case(r), _sentences(r.unpaired), "") for r in results if r.unpaired)
    return [f"No pairs were run for {item.subject}. {item.text}" for item in items]


def describe(problem: Problem) -> str:
    return _sentences(problem.cause, problem.remedy)


def listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def log_tail(log: str) -> str:
    lines = plain(log).rstrip().split("\n")[-LOG_LINES:]
    cut = (line if len(line) <= LOG_WIDTH else f"{line[:LOG_WIDTH]}…" for line in lines)
    return "\n".join(cut).strip("\n")


def _it(failure: Failure, subject: str = "") -> str:
    subject = subject or ("Base" if failure.side == "base" else "It")
    status = failure.exit_status
    unsaid = status is not None and f"status {status}" not in failure.cause
    return f"{subject} {failure.cause}" + (f" (exit status {status})" if unsaid else "")


def _sentences(*texts: str) -> str:
    lines = filter(None, (one_line(text, 900) for text in texts))
    return " ".join(line if line[-1] in ".!?" else f"{line}." for line in lines)


def _grouped(said: Iterable[tuple[str, str, str]]) -> list[Item]:
    """From a subject, a text and a log each: one item for all subjects that share the other two."""
    subjects: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for subject, text, log in said:
        subjects[text, log][subject] = None
    return [Item(text, listed(list(names)), log) for (text, log), names in subjects.items()]
