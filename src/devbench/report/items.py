"""The items of a section: what went wrong or is worth knowing, said once for all its cases."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from devbench.judge import Comparison, Judgement, Remark
from devbench.report import title, wording
from devbench.report.context import Context
from devbench.report.escape import one_line, plain
from devbench.report.grid import Grid
from devbench.report.names import NAME_LIMIT, Names, commit
from devbench.report.numbers import counted
from devbench.results.model import Baseline, Result, Results
from devbench.results.reasons import SET_BUILD, Code, Effect, Reason
from devbench.results.verdict import Verdict

LOG_LINES = 64
LOG_WIDTH = 240
_LOG_BYTES = 12_000
_MOST_REASONS = 6
_PLACED = Effect.UNPAIRS | Effect.WITHHOLDS | Effect.NOTICE
"""The effects that bring a reason out of the folded notes."""
_FIRST_BASELINE = {
    "local": "For a verdict, give `devbench run` a commit with `--against`, an earlier run's "
    "folder with `--baseline`, or a built checkout with `--base-dir`.",
    "pull request": "A baseline is stored when this workflow runs on `push` to the target branch.",
    "push": "Later pushes and pull requests will be compared with this run.",
}


@dataclass(frozen=True, slots=True)
class Item:
    """Something to say in sentences."""

    text: str
    subject: str = ""
    log: str = ""
    names: tuple[str, ...] = ()
    """Every case that it is about. Its subject or text lists only the first few."""


def failures(rows: Iterable[Comparison], names: Names) -> list[Item]:
    def said(row: Comparison) -> tuple[str, str, str]:
        text, log = _failure(row)
        too = " Base fails too." if row.verdict is Verdict.BROKEN else ""
        return names.case(row.result, row.metric.name if row.metric else None), text + too, log

    return _grouped(map(said, rows))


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
    """For results that had a failed launch, and passed on a retry."""
    items = []
    for result in results:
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
        Item(
            _sentences(text, f"Not finished: {wording.some([*labels])}"), subject, names=(*labels,)
        )
        for (subject, text), labels in cases.items()
    ]


def remarks(found: Iterable[Remark], names: Names) -> list[Item]:
    return _grouped((names.case(one.result, one.metric), describe(one.reason), "") for one in found)


def loosened(judgement: Judgement, context: Context, names: Names) -> list[Item]:
    """The first says what to do about all."""
    said = [
        f"This change loosens the check on {item.subject}. {item.text}"
        for item in remarks(judgement.loosened, names)
    ]
    if said and not judgement.may_loosen and context.occasion == "pull request":
        said[0] += f" Undo that, or {context.how_to_accept} if it is intended."
    return [*map(Item, said)]


def differences(parts: Iterable[Results]) -> str:
    """What differs between the sides, in one sentence for all parts."""
    found = [one for part in parts for one in part.reasons if one.code is Code.SIDES_DIFFER]
    merged = {
        name: list(dict.fromkeys(each for reason in found for each in reason.facts[name]))
        for name in Code.SIDES_DIFFER.facts
    }
    return wording.sentence(Reason(code=Code.SIDES_DIFFER, facts=merged)) if found else ""


def notes_on(
    rows: Sequence[Comparison], grid: Grid, is_wanted: Callable[[Reason], bool]
) -> list[Item]:
    """Each note once, with the metrics that it is about, and the models if it is not about all."""
    bearers: dict[Reason, list[Comparison]] = defaultdict(list)
    for row in rows:
        for note in filter(is_wanted, row.notes):
            bearers[note].append(row)
    by_text: dict[str, list[Comparison]] = defaultdict(list)
    for note, own in bearers.items():
        by_text[describe(note)] += own
    texts: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for text, own in by_text.items():
        texts[tuple(_subjects(own, grid))].append(text)
    return [
        Item(_sentences(*said[:_MOST_REASONS]), wording.some(names), names=names)
        for names, said in texts.items()
    ]


def _subjects(rows: Sequence[Comparison], grid: Grid) -> Iterator[str]:
    own = set(map(id, rows))
    for row in grid.holding(rows):
        devices = [device for device, cell in row.cells.items() if id(cell.source) in own]
        yield row.name + (f" on {wording.some(devices)}" if len(devices) < len(row.cells) else "")


def unmatched(rows: Iterable[Comparison], names: Names) -> list[Item]:
    return _grouped(
        (
            names.case(row.result, row.metric.name if row.metric else None),
            _explanation(row) or "It could not be compared.",
            "",
        )
        for row in rows
    )


def missing_baselines(judgement: Judgement, context: Context) -> Iterator[Item]:
    """Where there was none, or only an older one."""
    parts = judgement.parts
    missing = [(part.part, part.no_baseline) for part in parts if part.no_baseline]
    said = [
        (f"Part {name}: " if name and len(missing) < len(parts) else "") + describe(reason)
        for name, reason in missing
    ]
    if not (missing or title.has_base(judgement)) and judgement.count([Verdict.NEW]):
        said.append(_FIRST_BASELINE[context.occasion])
    said += [_older(part.baseline, context) for part in parts if part.baseline]
    return (Item(one_line(text)) for text in dict.fromkeys(said) if text)


def _older(baseline: Baseline, context: Context) -> str:
    if not baseline.distance:
        return ""
    wanted = "parent commit" if context.occasion == "push" else "merge base"
    if merge_base := commit(baseline.merge_base, context):
        wanted += f" {merge_base.name}"
    return (
        f"The {wanted} has no baseline, so the one {counted(baseline.distance, 'commit')} before "
        "it was used, and a change may come from the commits between."
    ) + ("" if context.build else f" {SET_BUILD}")


def nothing_compared(judgement: Judgement) -> Item:
    """For a run that was not checked, although nothing in particular went wrong."""
    if not judgement.timed:
        return Item(
            "No metric counts, so this is not a pass. Under `metrics`, give one `gate: true`, and "
            "`better: lower` or `better: higher` if its unit does not tell."
        )
    if all(row.verdict is Verdict.BROKEN for row in judgement.timed):
        return Item(
            "This change is not to blame, but nor is it a pass. Fix base, and run it again."
        )
    return Item(
        "No metric is on both sides, so this is not a pass. If they are new or renamed, they will "
        "be compared once base has them."
    )


def doubts(parts: Sequence[Results], names: Names) -> list[Item]:
    """The reasons that keep a run from passing: the run's own, then those of each case as one."""
    of_run = dict.fromkeys(one for part in parts for one in _withholding(part.reasons))
    return [
        *(Item(describe(one), log=_excerpt(one.facts.get("log", ""))) for one in of_run),
        *_grouped(
            (names.case(result), describe(*found[:_MOST_REASONS]) + _if_other_work(found), "")
            for part in parts
            for result in part.results
            if (found := _withholding(result.reasons))
        ),
    ]


def _if_other_work(reasons: Iterable[Reason]) -> str:
    differs = any(Effect.DISCOUNTS in one.code.effect for one in reasons)
    return " If that is intended, raise the benchmark's `version`." if differs else ""


def _withholding(reasons: Iterable[Reason]) -> list[Reason]:
    return [one for one in reasons if Effect.WITHHOLDS in one.code.effect]


def notes(parts: Sequence[Results], names: Names) -> list[Item]:
    """The reasons that stay folded."""
    results = (result for part in parts for result in part.results)
    return [
        *map(Item, _of_run(parts, in_the_open=False)),
        *_reasons(results, names, lambda effect: not effect & _PLACED),
    ]


def notices(parts: Sequence[Results], names: Names) -> list[str]:
    """The reasons that stand under the title, although they withhold no pass."""
    results = [result for part in parts for result in part.results]
    notable = _reasons(results, names, lambda effect: effect & _PLACED is Effect.NOTICE)
    unpaired = _reasons(
        results, names, lambda effect: Effect.UNPAIRS in effect and Effect.WITHHOLDS not in effect
    )
    return [
        *_of_run(parts, in_the_open=True),
        *(f"{item.subject}: {item.text}" for item in notable),
        *(f"Base was not launched for {item.subject}. {item.text}" for item in unpaired),
    ]


def _of_run(parts: Iterable[Results], *, in_the_open: bool) -> Iterable[str]:
    """Words that another release stored are of unknown weight, so they are not folded."""
    return dict.fromkeys(
        describe(reason)
        for part in parts
        for reason in part.reasons
        if reason.code is not Code.SIDES_DIFFER
        and Effect.WITHHOLDS not in reason.code.effect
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
        Item(text, wording.some([*names]), log, (*names,))
        for (text, log), names in subjects.items()
    ]
