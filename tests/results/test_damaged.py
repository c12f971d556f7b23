"""Whatever is wrong in a file of any format, it is judged, or refused with a message."""

import json
import random
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from devbench.judge import judge
from devbench.report import render
from devbench.results import stored
from devbench.results.model import Results
from devbench.system.errors import DevbenchError
from tests.results.old_files import leaves

FILES = Path(__file__).parent
GARBAGE = None, True, 0, -1, 10**400, 1.7e308, "", "head", "first", [], [[]], [1], {}, {"0": [1]}
DAMAGES = 100


def damaged(text, rng):
    """One value is replaced or deleted, at any depth."""
    document = json.loads(text)
    path, _ = rng.choice([*leaves(document)])
    *steps, key = path[: rng.randint(max(len(path) - 2, 1), len(path))]
    holder = reduce(getitem, steps, document)
    if rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(GARBAGE)
    return json.dumps(document)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("upgraded", [False, True], ids=["as written", "in today's format"])
@pytest.mark.parametrize(
    "name", ["format-1/bundle", "format-2/filtered", "format-2/retried", "format-2/baseline"]
)
def test_damage_never_gives_a_traceback(name, upgraded):
    text, rng, reports = (FILES / name / "results.json").read_text(), random.Random(0), []
    text = stored.dump(stored.parse(Results, text, name)) if upgraded else text
    for _ in range(DAMAGES):
        with suppress(DevbenchError):
            opened = stored.parse(Results, damaged(text, rng), name)
            reports.append(render(judge(opened), "markdown"))
    assert 0 < len(reports) < DAMAGES
