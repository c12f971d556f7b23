"""The address of a metric within the page and the dashboard."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from devbench.judge import Comparison
from devbench.results.model import CaseKey

_READABLE, _DIGITS = 24, 8


def address(row: Comparison) -> str:
    """What follows `#` in a link to this row, such as `tg32-5f0c19ab`. It needs no escaping."""
    name = row.metric.name if row.metric else ""
    is_size = bool(row.metric and row.metric.is_payload_size)
    return metric_address(row.result.key, row.result.device.id, name, is_size)


def metric_address(case: CaseKey, device: str, metric: str, is_size: bool = False) -> str:
    """It depends on nothing that was measured, so that a link holds from one run to the next."""
    words = re.findall(r"[a-z0-9]+", metric.lower()[:_READABLE])
    digest = hashlib.sha256(json.dumps([case, device, metric, is_size]).encode()).hexdigest()
    return "-".join([*words, digest[:_DIGITS]])


def distinct(addresses: Iterable[str]) -> Iterator[str]:
    """Two parts may measure the same case on one device. The second row is then `…-2`."""
    uses: Counter[str] = Counter()
    for each in addresses:
        uses[each] += 1
        yield each if uses[each] == 1 else f"{each}-{uses[each]}"
