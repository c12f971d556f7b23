"""Renders a template of templates/page/ as one HTML file that fetches nothing."""

import base64
import gzip
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import TYPE_CHECKING, Any

from devbench.report.context import template_environment, template_folder

if TYPE_CHECKING:
    from jinja2 import Environment

Json = dict[str, Any]
_PLOTLY = "plotly/package_data/plotly.min.js"
_SHARED_SCRIPTS = ("elements.js", "plots.js", "trend.js", "table.js")
_FIRST_SCRIPT = 'document.documentElement.classList.add("live")'
"""Runs before anything is laid out, and tells the style sheet that scripts are not blocked."""


@dataclass(frozen=True)
class Scripts:
    """What a page runs, each as the text of its element."""

    first: str
    module: str
    data: str
    plotly: str
    hashes: str
    """All that its Content-Security-Policy allows."""


def render(template: str, scripts: Scripts | None, **values: object) -> str:
    """Without `scripts` the page has all its text, but no filter and no charts."""
    page = _environment().get_template(f"page/{template}")
    return page.render(scripts=scripts, style=_asset("page.css"), **values)


@cache
def _environment() -> "Environment":
    return template_environment(autoescape=True)


def scripts(own: Sequence[str], data: Json) -> Scripts:
    """The shared scripts and then `own`, which draw `data`. Without rows there is no Plotly."""
    source = "\n".join(map(_asset, (*_SHARED_SCRIPTS, *own)))
    # In ASCII, the script keeps its hash through a pipe of any encoding.
    module = source.encode("ascii", "backslashreplace").decode()
    plotly, plotly_hash = _plotly() if data["rows"] else ("", "")
    return Scripts(
        first=_FIRST_SCRIPT,
        module=module,
        # With no "<" in it, no name can end the element that holds it.
        data=json.dumps(data, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        plotly=plotly,
        hashes=f"{_hash(_FIRST_SCRIPT.encode())} {_hash(module.encode())} {plotly_hash}".strip(),
    )


def _asset(name: str) -> str:
    return (template_folder() / "page" / name).read_text(encoding="utf-8")


@cache
def _plotly() -> tuple[str, str]:
    """The library, packed to 40% of its size, and its hash."""
    source = Path(str(distribution("plotly").locate_file(_PLOTLY))).read_bytes()
    return base64.b64encode(gzip.compress(source, 6, mtime=0)).decode(), _hash(source)


def _hash(source: bytes) -> str:
    """As a Content-Security-Policy names what may run."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source).digest()).decode()}'"
