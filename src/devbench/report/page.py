"""The page: one file that works offline. Its script, templates/page/, draws from embedded JSON."""

import base64
import gzip
import hashlib
import json
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from devbench.judge.judgement import Judgement
from devbench.report import charts, templates
from devbench.report.context import Context
from devbench.report.view import view

_PLOTLY = "plotly/package_data/plotly.min.js"
_SCRIPTS = ("elements.js", "charts.js", "table.js")


def document(judgement: Judgement, context: Context) -> str:
    report = view(judgement, context)
    data = charts.page_data(report, judgement, context)
    # In ASCII, the script keeps its hash through a pipe of any encoding.
    script = "\n".join(map(_asset, _SCRIPTS)).encode("ascii", "backslashreplace").decode()
    plotly, plotly_hash = _plotly() if data["rows"] else ("", "")
    page = templates.environment(autoescape=True).get_template("page/page.html.j2")
    return page.render(
        report=report,
        context=context,
        # With no "<" in it, no name can end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        script=script,
        style=_asset("page.css"),
        plotly=plotly,
        script_hashes=f"{_hash(script.encode())} {plotly_hash}".strip(),
    )


def _asset(name: str) -> str:
    return (templates.folder() / "page" / name).read_text(encoding="utf-8")


@cache
def _plotly() -> tuple[str, str]:
    """The library, packed to 40% of its size, and its hash."""
    source = Path(str(distribution("plotly").locate_file(_PLOTLY))).read_bytes()
    return base64.b64encode(gzip.compress(source, 6, mtime=0)).decode(), _hash(source)


def _hash(source: bytes) -> str:
    """As a Content-Security-Policy names what may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"
