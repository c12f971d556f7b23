"""Opening a results file of format 1, which had sentences where format 2 has reasons.

A file may hold anything. What is not of the expected shape is left for validation to refuse.
"""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from devbench.results.reasons import Code

_Json = dict[str, Any]


def migrate(document: _Json) -> None:
    """Rewrite the parsed file in place."""
    document["reasons"] = _notes(document.get("notes", []))
    document["no_baseline"] = _problem(document.get("no_baseline"))
    for holder in objects([document, document.get("baseline")]):
        for result in objects(holder.get("results")):
            _migrate_result(result)


def _migrate_result(result: _Json) -> None:
    for side in objects([result, result.get("base")]):
        side["state"] = _state(side)
        for metric in objects(side.get("metrics")):
            metric["is_payload_size"] = metric.get("name") == "payload size"
    for failure in objects(result.get("flaky")):
        _failure(failure)
    result["launches"] = _launches(result.get("order", []), result.get("conditions", []))
    result["reasons"] = _notes(result.get("notes", []))
    if result.get("unpaired") and isinstance(result["reasons"], list):
        result["reasons"].append(Code.STORED_UNPAIRED(text=str(result["unpaired"])))


def _state(side: _Json) -> _Json:
    failure, fault = _failure(side.get("failure")), _problem(side.get("unavailable"))
    ending = side.get("stopped")
    if side.get("identical"):
        ending = "identical"
    elif ending != "cancelled" and (failure or fault):
        ending = "failed" if failure else "unavailable"
    return {"ending": ending, "failure": failure, "fault": fault}


def _launches(order: Any, conditions: Any) -> Any:
    if not (isinstance(order, list) and isinstance(conditions, list)):
        return None
    launches: list[_Json] = []
    for first, condition in zip_longest(order, conditions):
        if first is None:
            launches.append({"side": "head", "turn": "alone", "condition": condition})
        else:
            launches.append({"side": first, "turn": "first", "condition": condition})
            launches.append({"side": "head" if first == "base" else "base", "turn": "second"})
    return launches


def _failure(failure: Any) -> Any:
    if isinstance(failure, dict) and "cause" in failure:
        failure["reason"] = Code.STORED_FAILURE(how=str(failure["cause"]))
    return failure


def _problem(problem: Any) -> Any:
    if not isinstance(problem, dict):
        return problem
    cause, remedy = (str(problem.get(key, "")) for key in ("cause", "remedy"))
    return Code.STORED_PROBLEM(cause=cause, remedy=remedy)


def _notes(notes: Any) -> Any:
    return [Code.STORED_TEXT(text=str(n)) for n in notes] if isinstance(notes, list) else notes


def objects(items: Any) -> Iterator[_Json]:
    """The JSON objects in what should be a list of them."""
    if isinstance(items, list):
        yield from (item for item in items if isinstance(item, dict))
