"""The margins that a pass can rule out."""

from devbench.results.model import Policy

MARGINS = 0.1, 0.15, 0.2, 0.3
"""A metric gets the first that its noise allows. Past the last, it is too noisy to check."""
LEAST_MARGIN = 2
"""In thresholds."""


def least_margin(policy: Policy) -> float:
    """That of a quiet metric, where the config sets none."""
    return max(MARGINS[0], LEAST_MARGIN * policy.threshold)


def quiet_margin(policy: Policy) -> float:
    """That of a quiet metric: the config's, or else the least."""
    return policy.margin or least_margin(policy)
