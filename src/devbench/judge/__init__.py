"""Verdicts and their reasons, as a pure function of results files; and when to stop measuring.

docs/statistics.md explains the rule and what it promises.
"""

from devbench.judge.calibration import Sensitivity, calibrate
from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.paired import Referee
from devbench.judge.parts import judge
from devbench.judge.unpaired import launches_wanted
from devbench.judge.values import launch_value
from devbench.stats.sequential import FEWEST_PAIRS, MOST_PAIRS

__all__ = [
    "FEWEST_PAIRS",
    "MOST_PAIRS",
    "Comparison",
    "Judgement",
    "Referee",
    "Remark",
    "Sensitivity",
    "calibrate",
    "judge",
    "launch_value",
    "launches_wanted",
]
