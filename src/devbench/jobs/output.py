"""The files that a run leaves in its bundle."""

from pathlib import Path

from devbench.errors import DevbenchError
from devbench.judge import judge
from devbench.report import Context, render
from devbench.results import stored
from devbench.results.bundle import PAGE, RESULTS
from devbench.results.model import Results


def write_results(results: Results, out: Path) -> None:
    stored.save(results, out / RESULTS)


def write_page(results: Results, out: Path, context: Context | None = None) -> None:
    write_text(render(judge(results), "html", context or Context()), out / PAGE)


def write_text(text: str, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", errors="replace")
    except OSError as error:
        raise DevbenchError(
            f"Cannot write {path}: {error.strerror}. Choose a folder that is writable and has room."
        ) from None
