"""Opening a results file of format 2, which kept samples by metric where format 3 has trials.

What a format 2 file derived from its samples, such as bets, is passed over.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from devbench.results.format_1 import objects
from devbench.results.reasons import Code

_Json = dict[str, Any]
_DERIVED = ("work-differs", "both-fell-back", "tail-moved", "clocks-capped")
"""Reasons that the judge now finds in the trials."""
_DEFAULT_THRESHOLD = 0.03
_FOLDED = {
    old: code
    for code, names in {
        Code.BASE_LOST: "base-file-damaged base-file-missing base-file-not-fetched "
        "base-dir-incomplete base-not-staged",
        Code.SHARED_CODE: "same-payload same-checkout base-given-heads-file base-ran-heads-script "
        "base-loads-heads-library",
        Code.DEVICE_NOT_READY: "still-throttled still-hot still-drained",
        Code.NO_TURN: "no-turn-in-budget no-turn-after-hang no-turn-before-cancel",
        Code.JOB_ERROR: "runner-failed job-sent-nothing job-left-no-results no-job-sent-results",
        Code.STORED_TEXT: "not-in-first-pair needs-pairs needs-gate needs-budget",
    }.items()
    for old in names.split()
}
"""The code that stands for each of those that are gone. It has their effect, and one fact."""


def migrate(document: _Json) -> None:
    """Rewrite the parsed file in place."""
    _quote_folded_reasons(document)
    baseline = document.get("baseline")
    results = list(objects(document.get("results")))
    stored = list(objects(baseline.get("results"))) if isinstance(baseline, dict) else []
    _forget_stand_ins(stored, results)
    for result in [*stored, *results]:
        _migrate_result(result)
    asked = [one for one in results if (one.get("state") or {}).get("ending") == "launches"]
    pairs = (sum(trial["design"] == "pair" for trial in one["trials"]) for one in asked)
    document["launches"] = max(pairs, default=None) or None
    _mark_suspects(document.get("history") or {})


def _mark_suspects(history: _Json) -> None:
    """It kept no verdict but `regressed`. A step whose whole interval is a loss stands for one."""
    commits = [entry.get("commit") for entry in objects(history.get("entries"))]
    for line in objects(history.get("lines")):
        sign = {"lower": 1, "higher": -1}.get(line.get("better") or "")
        steps = zip(commits, line.get("changes", ()), line.get("widths", ()), strict=False)
        line["suspected"] = [
            commit
            for commit, change, width in steps
            if sign and change and width and sign * change - width / 2 > _DEFAULT_THRESHOLD
            if commit not in line.get("regressed", ())
        ]


def _quote_folded_reasons(document: _Json) -> None:
    """Each reason was stored with its sentence, which is all that its new code needs."""
    nodes = [document]
    while nodes:
        node = nodes.pop()
        name = node.get("code") if isinstance(node.get("facts"), dict) else None
        if isinstance(name, str) and (code := _FOLDED.get(name)):
            node |= {"code": code.value, "facts": dict.fromkeys(code.facts, node.get("text", name))}
        for child in node.values():
            nodes += [child] if isinstance(child, dict) else objects(child)


def _forget_stand_ins(stored: list[_Json], results: list[_Json]) -> None:
    """Where base had stored nothing, its launches in this very run stood in. They are no prior."""

    def numbers(side: _Json) -> list[Any]:
        return [metric.get("launches") for metric in _reported(side)]

    bases = {_identity(one): one.get("base") for one in results}
    for result in stored:
        base = bases.get(_identity(result))
        if base and numbers(base) == numbers(result):
            result["launches"] = []
            for metric in _reported(result):
                metric["launches"] = []


def _identity(result: _Json) -> str:
    return repr([result.get(key) for key in ("benchmark", "params", "rank", "device")])


def _migrate_result(result: _Json) -> None:
    sides = {"base": result.get("base") or {}, "head": result}
    own = result.get("base_as_it_was") or {}
    trials = [
        *_by_place("warm-up", sides, "warmups"),
        *_by_place("own-args", {"base": own}, "launches"),
        *_described(result.pop("launches", []), sides),
    ]
    _mark_outputs(result, trials)
    for failure in objects(result.pop("flaky", None)):
        reason = failure.get("reason")
        if isinstance(reason, dict) and reason.get("code") == Code.ENTRY_FLAKED:
            result.setdefault("flaky_entries", []).append(failure)
        else:
            launch = {"side": failure.get("side", "head"), "failure": failure}
            trials.insert(0, {"design": "alone", "launches": [launch]})
    device = result.get("device")
    for trial in trials:
        trial["device"] = device.get("id") if isinstance(device, dict) else ""
        trial["attempt"] = result.get("attempts", 1)
    result["trials"] = trials
    result["reasons"] = [
        one
        for one in result.get("reasons") or ()
        if not (isinstance(one, dict) and one.get("code") in _DERIVED)
    ]
    for side in (*sides.values(), own):
        for metric in objects(side.get("metrics")):
            policy = metric.get("policy") or {}
            chosen = policy.get("threshold", _DEFAULT_THRESHOLD) != _DEFAULT_THRESHOLD
            metric["policy"] = {"threshold_is_set": chosen, **policy}
        for metric in _reported(side):
            metric.pop("launches", None)


def _reported(side: _Json) -> list[_Json]:
    return [one for one in objects(side.get("metrics")) if not one.get("is_payload_size")]


def _samples(side: _Json, column: str) -> list[_Json]:
    """For each place in a column of this side's metrics, their samples by name."""
    metrics = _reported(side)
    names = [str(metric.get("name")) for metric in metrics]
    # Only `launches` had to be given.
    columns = [one[column] if column == "launches" else one.get(column, []) for one in metrics]
    return [
        {name: samples for name, samples in zip(names, row, strict=True) if samples != []}
        for row in zip_longest(*columns, fillvalue=[])
    ]


def _by_place(design: str, sides: dict[str, _Json], column: str) -> Iterator[_Json]:
    columns = (
        [{"side": name, "samples": samples} for samples in _samples(side, column)]
        for name, side in sides.items()
    )
    for launches in zip_longest(*columns):
        yield {"design": design, "launches": list(filter(None, launches))}


def _described(launches: list[_Json], sides: dict[str, _Json]) -> Iterator[_Json]:
    """The trials that the file's launches describe; then those of any samples beyond them."""
    whole = {name: _samples(side, "launches") for name, side in sides.items()}
    taken: Counter[str] = Counter()
    first = None
    for place, launch in enumerate(launches):
        side, turn = launch["side"], launch.get("turn", "alone")
        entries: list[str] = []
        if launch.get("filtered"):
            found = [one for one in _reported(sides[side]) if str(place) in one.get("filtered", {})]
            launch["samples"] = {one["name"]: one["filtered"][str(place)] for one in found}
            entries = [*dict.fromkeys(one.get("entry") or one["name"] for one in found)] or [""]
        else:
            launch["samples"] = next(iter(whole[side][taken[side] : taken[side] + 1]), {})
            taken[side] += 1
        if turn == "second" and first:
            yield {"design": "pair", "entries": entries, "launches": [first, launch]}
        elif turn != "first":
            design = "single" if turn == "single" else "alone"
            yield {"design": design, "entries": entries, "launches": [launch]}
        first = launch if turn == "first" else None
    rest = (
        [{"side": name, "samples": samples} for samples in whole[name][taken[name] :]]
        for name in sides
    )
    for both in zip_longest(*rest):
        yield {"design": "pair" if all(both) else "alone", "launches": list(filter(None, both))}


def _mark_outputs(result: _Json, trials: list[_Json]) -> None:
    """Only counts were kept of the launches whose outputs differed, and not which they were."""
    pairs = [one for one in trials if one["design"] == "pair" and not one.get("entries")]
    for check in objects(result.get("outputs")):
        counts = {
            "head": (check.get("launches", 0), check.get("differing", 0)),
            "base": (check.get("base_launches", 0), int(check.get("state") == "wavers")),
        }
        for place, pair in enumerate(reversed(pairs)):
            for launch in pair["launches"]:
                compared, differing = counts[launch["side"]]
                if place < compared:
                    launch.setdefault("differs", {})[str(check.get("name"))] = place < differing
