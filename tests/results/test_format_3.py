"""What a release stored in format 3 must open in every later one. Never edit `format-3/`."""

import json
from pathlib import Path

from devbench import compare, read

PAIRED = Path(__file__).with_name("format-3") / "paired"


def test_it_opens_with_every_launch_and_its_regression():
    (then,) = json.loads((PAIRED / "results.json").read_text())["results"]
    launches = [launch for trial in then["trials"] for launch in trial["launches"]]
    heads = [launch["samples"]["decode"] for launch in launches if launch["side"] == "head"]
    (now,) = read(PAIRED)
    assert (len(heads), now.metrics["decode"].launches) == (12, heads)
    verdicts = {row.metric: row.verdict for row in compare(PAIRED).comparisons if row.gates}
    assert verdicts == {"decode": "regressed", "load": "unchanged"}
