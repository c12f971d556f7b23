"""On the host, base can run head's code by mistake. The pairs then show no change at all."""

from collections.abc import Iterator
from pathlib import Path

from devbench.measure.case import Case
from devbench.results.payload import LocalPayload


def blind_spots(case: Case, base: LocalPayload) -> Iterator[str]:
    """Notes for the report. None is an error: each set-up has its honest uses."""
    head = case.head
    if case.device.kind != "host" or base is head:
        return
    if base.originals is None:
        if base.payload.digest == head.payload.digest:
            yield (
                "Base and head have the same payload, so both ran the same code. To compare a "
                "script or program that it starts, list that as a resource, or use base-dir."
            )
    elif base.workdir == head.workdir:
        yield "base-dir is head's own checkout, so both sides ran the same code."
    else:
        for arg in case.variant.args(head.payload.resources):
            if Path(arg).is_relative_to(head.workdir):
                yield f"Base was given head's {arg}. To give it its own, make the path relative."
