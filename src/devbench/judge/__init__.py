"""Verdicts and their reasons, as a pure function of results files; and the bets while measuring.

docs/statistics.md explains the rule and what it promises.
"""

from devbench.judge.calibration import Sensitivity, budget_outlook, calibrate
from devbench.judge.draws import Observation, observations
from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.parts import judge
from devbench.judge.referee import Book, Referee
from devbench.judge.unpaired import launches_to_store
from devbench.judge.values import is_timed, launch_value, readings, typical, worse_sign
from devbench.stats.losses import FEWEST_PAIRS, MOST_PAIRS

__all__ = [
    "FEWEST_PAIRS",
    "MOST_PAIRS",
    "Book",
    "Comparison",
    "Judgement",
    "Observation",
    "Referee",
    "Remark",
    "Sensitivity",
    "budget_outlook",
    "calibrate",
    "is_timed",
    "judge",
    "launch_value",
    "launches_to_store",
    "observations",
    "readings",
    "typical",
    "worse_sign",
]
