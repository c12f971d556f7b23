"""From variants, devices and a baseline to cases; and the cases that need no launch."""

from collections.abc import Sequence
from dataclasses import dataclass

from devbench.devices.selection import Target
from devbench.measure.bases import BasePayload, BaseSource, UnpairableError
from devbench.measure.case import Case, Settings
from devbench.results.model import Result
from devbench.results.payload import LocalPayload
from devbench.suite import Variant
from devbench.suite.policies import apply_policy

_NO_BUILD = "The baseline has results, but no build to launch."


@dataclass(frozen=True)
class Planner:
    source: BaseSource | None
    stored: Sequence[Result]
    """The baseline's results."""
    alpha: float
    """One case's share."""

    def cases(self, variant: Variant, head: LocalPayload, devices: Sequence[Target]) -> list[Case]:
        stored = [
            r for r in self.stored if (r.benchmark, r.params) == (variant.name, variant.params)
        ]
        base: BasePayload | None = None
        unpaired = _NO_BUILD if stored and not self.source else None
        try:
            base = self.source.payload_for(variant, head) if self.source else None
        except UnpairableError as error:
            unpaired = str(error)
        if base and base.version != variant.benchmark.version:
            unpaired = f"Its `version` changed from {base.version} to {variant.benchmark.version}."
            base = None
        return [
            Case(
                variant,
                device,
                head,
                base,
                self.alpha,
                tuple(result for result in stored if result.device.id == device.info.id),
                unpaired,
            )
            for device in devices
        ]


def carried_forward(case: Case, settings: Settings) -> list[Result] | None:
    """Base's numbers, if launching head could only repeat them.

    Never on the host, where a program can reach files that it did not declare.
    """
    if case.device.kind == "host" or settings.debug or not case.stored:
        return None
    if not all(_is_the_same(case, stored) and _passed(stored) for stored in case.stored):
        return None
    results = []
    for stored in case.stored:
        result = case.new_result(stored.rank)
        result.identical, result.unpaired = True, None
        result.definition, result.reader = stored.definition, stored.reader
        result.alpha = case.alpha / len(case.stored)
        result.metrics = [metric.model_copy(deep=True) for metric in stored.metrics]
        for metric in result.metrics:
            result.notes += apply_policy(case.variant, metric, settings.threshold)
        results.append(result)
    return results


def _is_the_same(case: Case, stored: Result) -> bool:
    return (
        stored.payload == case.head.payload.digest
        and case.defines(stored)
        and stored.device.os == case.device.os
    )


def _passed(stored: Result) -> bool:
    return bool(stored.metrics) and not (stored.failure or stored.errors or stored.unavailable)
