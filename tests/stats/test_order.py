"""Taking the order's effect out of the estimate."""

import random
from statistics import fmean

import pytest

from devbench.stats.differences import Pair, Stream, estimate_of


def estimates(pairs, effect):
    """Of a loss of 0.1 under noise of 0.02: with the orders known, and with them unknown."""
    draw, both = random.Random(pairs), []
    for _ in range(400):
        orders = [draw.choice((1, -1)) for _ in range(pairs)]
        losses = [draw.gauss(0.1 + effect * order, 0.02) for order in orders]
        known = [
            Pair(loss, draw.random(), draw.random(), Stream("", 1, False), order)
            for loss, order in zip(losses, orders, strict=True)
        ]
        both.append([estimate_of(known), estimate_of([one._replace(order=0) for one in known])])
    return zip(*both, strict=True)


def coverage(found):
    return fmean(abs(one.mean - 0.1) <= one.half_width() for one in found)


def error(found):
    return fmean((one.mean - 0.1) ** 2 for one in found) ** 0.5


@pytest.mark.parametrize(
    ("pairs", "effect", "most"),
    [(4, 0, 1), (7, 0, 1.02), (7, 0.05, 1), (20, 0, 1.02), (20, 0.05, 0.45)],
)
def test_it_is_closer_where_the_order_matters_and_no_further_elsewhere(pairs, effect, most):
    known, unknown = estimates(pairs, effect)
    assert error(known) <= most * error(unknown)
    assert coverage(known) >= min(coverage(unknown), 0.95) - 0.02
