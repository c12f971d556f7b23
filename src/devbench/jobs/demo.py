"""The whole job on this machine: two builds of a real workload, one of them slower."""

import random
import sys
from pathlib import Path

from devbench.jobs.bundles import replacing
from devbench.jobs.request import Base, Provenance, Request
from devbench.jobs.run import Observer, run_suite, store_build
from devbench.judge import Judgement, judge
from devbench.report import Context, render_comment
from devbench.results.bundle import BUILD, Bundle
from devbench.results.stored import write_text
from devbench.suite import Suite, load_suite

COMMENT = "comment.md"
_BASELINE = "baseline"

_CONFIG = """\
budget: 40s
benchmarks:
  words:
    binary: words
    args: "{text}"
    resources: {text: text.txt}
    devices: host
"""

# The first lines are a shell script too: a #! line cannot name a Python whose path has a space.
_PROGRAM = """\
#!/bin/sh
"exec" {python} "-IS" "$0" "$@"
import collections, json, sys, time, zlib

text = open(sys.argv[1]).read()

def count():
    return collections.Counter({words})

def compress():
    return zlib.compress(text.encode(), 1)

for work in (compress, count):
    for _ in range(5):
        start = time.process_time()
        work()
        took = 1000 * (time.process_time() - start)
        print(json.dumps({{"metric": work.__name__, "value": took, "unit": "ms"}}))
"""
_WORDS = {
    "base": "text.lower().split()",
    "head": '"".join(word.lower().split("-")) for word in text.split()',
}


def demo(out: Path, observer: Observer) -> Judgement:
    """Leaves both checkouts, base's build, head's bundle and the comment in `out`."""
    with replacing(out, extras=(*_WORDS, _BASELINE, COMMENT)) as draft:
        base, head = (
            Request(_checkout(draft / side, words), provenance=Provenance(workspace=draft))
            for side, words in _WORDS.items()
        )
        build = store_build(base, draft / _BASELINE / BUILD)
        store_build(head, draft / BUILD)
        results = run_suite(head, Base(bundle=Bundle(None, build)), draft, observer)
        judgement = judge(results)
        write_text(render_comment(judgement, Context()), draft / COMMENT)
    if results.cancelled:
        raise KeyboardInterrupt
    return judgement


def _checkout(folder: Path, words: str) -> Suite:
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("aeioulnrst", k=rng.randint(2, 8))) for _ in range(2000)]
    write_text(" ".join(rng.choices(vocabulary, k=80_000)), folder / "text.txt")
    write_text(_PROGRAM.format(python=_quoted(sys.executable), words=words), folder / "words")
    (folder / "words").chmod(0o755)
    write_text(_CONFIG, folder / "devbench.yml")
    return load_suite(folder / "devbench.yml")


def _quoted(path: str) -> str:
    """As a string of both the shell and Python."""
    return "'" + path.replace("'", "'\"'\"'") + "'"
