"""Results that are already there: reading bundles and saved output, and comparing two sides."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest
from pathlib import Path

from devbench.judge import Judgement, judge
from devbench.measure.matching import KnownNames
from devbench.measure.outcome import work_of
from devbench.measure.recording import in_unit_of, new_metric, note
from devbench.readers import (
    MAX_BYTES,
    Reading,
    Series,
    UnusableOutputError,
    read_output,
    reader_names,
)
from devbench.results import stored
from devbench.results.bundle import RESULTS, open_bundle
from devbench.results.model import (
    Baseline,
    CaseKey,
    DeviceInfo,
    Launch,
    Metric,
    Result,
    Results,
    Trial,
)
from devbench.results.reasons import Code
from devbench.system.errors import DevbenchError, suggestion
from devbench.system.textfile import REPLACED, decode_file

BENCHMARK = "saved"
"""The name of the one benchmark, whatever the files are called, so that any two can be compared."""
_UNKNOWN = DeviceInfo(id="unknown")
_AROUND_JSON = re.compile(r"^[ \t]*+(?:```|~~~|//|#).*+", re.MULTILINE)
"""A line that is a comment, or a fence of Markdown."""


def open_results(path: Path, *more: Path, reader: str | None = None) -> Results:
    """One bundle or results file; or any number of outputs that a reader knows."""
    if more:
        return _read_outputs(((each, _read_text(each)) for each in (path, *more)), reader)
    if path.is_dir():
        return _in_bundle(path)
    text = _read_text(path, results_too=not reader)
    if reader or not _is_a_results_file(text):
        return _read_outputs([(path, text)], reader)
    return stored.parse(Results, _AROUND_JSON.sub("", text), str(path))


def with_launches(results: Results) -> str:
    """The text of a results file, in which each metric also lists its launches."""
    written = json.loads(stored.dump(results))
    for entry, result in zip(written["results"], results.results, strict=True):
        for described, metric in zip(entry["metrics"], result.metrics, strict=True):
            described["launches"] = metric.launches
    return json.dumps(written, ensure_ascii=False, separators=(",", ":")) + "\n"


def _in_bundle(path: Path) -> Results:
    if results := open_bundle(path).results:
        return results
    raise DevbenchError(
        f"{path} has a build but no {RESULTS}. "
        f"To measure against it, use `devbench run --baseline {path}`."
    )


def _is_a_results_file(text: str) -> bool:
    """Told without parsing, so that one which is cut short, or newer, is named as that."""
    text = _AROUND_JSON.sub("", text)
    if not text.lstrip().startswith("{") or not re.search(r'"format"\s*:\s*"?\d', text):
        return False
    return bool(re.match(r'\s*\{\s*"format"', text) or re.search(r'"results"\s*:\s*\[', text))


def _read_outputs(outputs: Iterable[tuple[Path, str]], reader: str | None) -> Results:
    """Each file is one launch, or one for each process that its tool started."""
    if reader and reader not in reader_names():
        hint = suggestion(reader, reader_names(), "readers")
        raise DevbenchError(f"--reader: there is no reader named {reader!r}. {hint}")
    results: dict[tuple[str, int | None], Result] = {}
    metrics: dict[tuple[str, int | None, str], Metric] = {}
    definitions, names = set(), KnownNames()
    for path, text in outputs:
        reading = names.in_reading(_reading(text, path, reader))
        device = _device(reading, path)
        definitions.add(reading.definition)
        if len(definitions - {None}) > 1:
            raise DevbenchError(
                f"{path} is of another version of the benchmark than the files before it. "
                "Read each version by itself."
            )
        processes: defaultdict[int | None, dict[str, list[list[float]]]] = defaultdict(dict)
        for series in reading.series:
            case, key = (device.id, series.rank), (device.id, series.rank, series.name)
            if case not in results:
                results[case] = Result(
                    benchmark=BENCHMARK,
                    rank=series.rank,
                    device=device,
                    reader=reading.reader,
                    definition=reading.definition,
                )
            if key not in metrics:
                metrics[key] = new_metric(series)
                results[case].metrics.append(metrics[key])
            processes[series.rank][series.name] = _in_its_unit(series, metrics[key], path)
        for rank, given in processes.items():
            _add_launches(results[device.id, rank], given, work_of(reading))
        first = results[device.id, reading.series[0].rank]
        first.errors.update(reading.errors)
        note(first, *(Code.READER_NOTE(text=remark) for remark in reading.notes))
        if REPLACED in text:
            line = text.count("\n", 0, text.index(REPLACED)) + 1
            remark = f"Line {line} of {path.name} has a byte that is not UTF-8."
            note(first, Code.READER_NOTE(text=remark))
    return Results(results=list(results.values()))


def _device(reading: Reading, path: Path) -> DeviceInfo:
    """A file tells no more than the model, which then stands for the device."""
    if len(reading.devices) > 1:
        first, second, *_ = reading.devices
        raise DevbenchError(
            f"{path} holds results of {first.model} and of {second.model}. "
            "Save each device's in a file of its own."
        )
    return next(iter(reading.devices), _UNKNOWN)


def _add_launches(
    result: Result, processes: dict[str, list[list[float]]], work: dict[str, str | float]
) -> None:
    """`processes` has each metric's samples in each process that one file tells of."""
    for each in zip_longest(*processes.values()):
        samples = {name: found for name, found in zip(processes, each, strict=True) if found}
        launch = Launch(side="head", samples=samples, work=dict(work))
        result.add(Trial(design="alone", device=result.device.id, launches=[launch]))


def _read_text(path: Path, *, results_too: bool = False) -> str:
    """Only a results file may be longer than a reader's limit, which is told from its start."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
            if len(data) <= MAX_BYTES:
                return decode_file(data)
            if results_too and _is_a_results_file(data.decode(errors="replace")):
                data += file.read(stored.MAX_BYTES + 1 - len(data))
                return decode_file(stored.within_limit(data, path))
    except OSError as error:
        raise DevbenchError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    raise DevbenchError(
        f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB. "
        "Make the program print less, or split the benchmark."
    )


def _reading(text: str, path: Path, reader: str | None) -> Reading:
    try:
        reading = read_output([text], reader)
    except UnusableOutputError as error:
        raise DevbenchError(f"{path}: {error}") from None
    if reading is None and _is_a_results_file(text):
        raise DevbenchError(f"{path} is a results file, not a program's output. Give it by itself.")
    if reading is None:
        raise DevbenchError(
            f"{path}: {'no reader knows this format' if text.strip() else 'it is empty'}. "
            f"Save the whole output of one of: {', '.join(reader_names())}."
        )
    return reading


def _in_its_unit(series: Series, metric: Metric, path: Path) -> list[list[float]]:
    processes = in_unit_of(metric, series)
    if processes is None:
        raise DevbenchError(
            f"{path}: {series.name} is in {series.unit or 'no unit'} here, but in "
            f"{metric.unit or 'no unit'} in an earlier file. Read these files apart."
        )
    return processes


def compare(
    base: Results | None, head: Results, threshold: float | None = None, margin: float | None = None
) -> Judgement:
    """With no `base`, head is judged against whatever it was measured with."""
    head = against(base, head) if base else head
    return judge(_with_policy(head, threshold, margin) if threshold or margin else head)


def against(base: Results, head: Results) -> Results:
    """Head with `base` as its baseline. Pairs still count if they were run with that base."""
    base, head = _named_like(base, head), _named_like(head, base)
    base, head = _placed_like(base, head), _placed_like(head, base)
    head = _with_names_of(base, head)
    payloads = {(result.key, result.payload) for result in base.results if result.payload}
    results = []
    for result in head.results:
        its_base = result.payload if result.identical else result.base and result.base.payload
        if (result.key, its_base) not in payloads:
            result = result.alone()
        results.append(result)
    baseline = Baseline(commit=base.commit, results=[result.alone() for result in base.results])
    history = base.history or head.history
    update = {"results": results, "baseline": baseline, "no_baseline": None, "history": history}
    return head.model_copy(update=update)


def _named_like(results: Results, other: Results) -> Results:
    """Saved output has no benchmark's name. Held against one case, it takes that one's."""
    cases = {result.key[:2]: result for result in other.results}
    if len(cases) != 1 or any(result.benchmark != BENCHMARK for result in results.results):
        return results
    (case,) = cases.values()
    name = {"benchmark": case.benchmark, "params": case.params}
    renamed = [result.model_copy(update=name) for result in results.results]
    return results.model_copy(update={"results": renamed})


def _placed_like(results: Results, other: Results) -> Results:
    """The name of a processor tells nothing against that of a model, as a run stores it."""
    if len(results.results) > 1 or not any(one.device.kind for one in other.results):
        return results
    placed = [
        one.model_copy(update={"device": _UNKNOWN}) if _is_a_processor(one.device) else one
        for one in results.results
    ]
    return results.model_copy(update={"results": placed})


def _is_a_processor(device: DeviceInfo) -> bool:
    return device.kind is None and device.id == device.model


def _with_names_of(base: Results, head: Results) -> Results:
    """Head, in which each metric has the name that it has in base, whatever namesakes it gained."""
    earlier: defaultdict[CaseKey, list[Metric]] = defaultdict(list)
    for result in base.results:
        earlier[result.key] += result.metrics
    results = [_renamed(result, KnownNames(earlier[result.key])) for result in head.results]
    return head.model_copy(update={"results": results})


def _renamed(result: Result, known: KnownNames) -> Result:
    if not (names := known.kept({metric.name: metric.identity for metric in result.metrics})):
        return result
    result = result.model_copy(deep=True)
    for side in filter(None, (result, result.base, result.base_as_it_was)):
        side.errors = {names.get(name, name): why for name, why in side.errors.items()}
        for metric in side.metrics:
            metric.name = names.get(metric.name, metric.name)
            metric.follows = [names.get(name, name) for name in metric.follows]
    for launch in (launch for trial in result.trials for launch in trial.launches):
        launch.samples = {names.get(name, name): it for name, it in launch.samples.items()}
    return result


def _with_policy(head: Results, threshold: float | None, margin: float | None) -> Results:
    """Judge every metric by these. They are no edit of the config, so base gets them too."""
    head = head.model_copy(deep=True)
    for result in [*head.results, *(head.baseline.results if head.baseline else [])]:
        for metric in [*result.metrics, *(result.base.metrics if result.base else [])]:
            metric.policy.margin = margin or metric.policy.margin
            if threshold:
                metric.policy.threshold, metric.policy.threshold_is_set = threshold, True
    return head
