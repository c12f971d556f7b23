"""How α, the one chance in a hundred of a false ❌, is split among all that could give one.

Crashes and changed outputs are plain to see, so they do with small shares.
"""

from devbench.results.model import ALPHA, Results

SLOWDOWN_SHARE = 0.9
"""For the gating metrics that their case's first pair names, in equal parts."""
LATE_SHARE = 0.01
"""For names that only come later, whose number cannot be known before the others bet."""
_FAILURE_SHARE = 0.06
_OUTPUT_SHARE = 0.03


def alpha_of(part: Results) -> float:
    return ALPHA / part.parts


def failure_alpha(part: Results, sessions: int, attempt: int) -> float:
    """For one of so many cases on one phone each. A re-run tries a failure anew, with less."""
    return _FAILURE_SHARE * alpha_of(part) / (sessions * attempt * (attempt + 1))


def output_alpha(part: Results, cases: int, outputs: int) -> float:
    """For one of the outputs of one of so many cases."""
    return _OUTPUT_SHARE * alpha_of(part) / max(cases * outputs, 1)
