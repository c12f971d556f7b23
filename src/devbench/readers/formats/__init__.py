"""Every format, under the name of its reader.

A format is a function that looks at one output and tells a `Findings` what it sees there. Where a
tool has several, they are listed best first, and the first that holds numbers is used.
"""

from devbench.readers.formats import (
    google_benchmark_json,
    json_line,
    observer,
)

JSON_LINE = "json-line"

READERS = {
    JSON_LINE: [json_line.read],
    "google-benchmark": [google_benchmark_json.read],
    "pytorch-observer": [observer.read],
}
