from pathlib import Path
from typing import Annotated

import typer


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to work.")] = Path(
        "devbench-demo"
    ),
) -> None:
    """See the whole job on this machine, with no phone or token."""
    from devbench.cli.screen import print_report, say, watching
    from devbench.jobs import demo as job
    from devbench.report import Context
    from devbench.results.bundle import PAGE

    say("Pairing two builds of a word counter. Head counts more slowly; it compresses as before.")
    with watching() as observer:
        judgement = job.demo(out, observer)
    print_report(judgement, "terminal", Context())
    say(f"The pull request's comment is in {out / job.COMMENT}, and the page in {out / PAGE}.")
