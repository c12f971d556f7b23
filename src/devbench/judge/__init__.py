"""From trials to comparisons to the run's status, as a pure function of results files.

docs/statistics.md explains the rule and what it promises. In the code, `evidence` turns trials into
evidence, `standing` says what that comes to, and `paired` makes it a verdict.
"""

from devbench.judge.calibration import Sensitivity, budget_outlook, calibrate
from devbench.judge.earlier_regressions import to_remember
from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.limits import Crossing
from devbench.judge.observations import Observation, observations
from devbench.judge.parts import judge
from devbench.judge.standing import MOST_PAIRS
from devbench.judge.values import is_timed, launch_value, readings, typical, worse_sign
from devbench.stats.differences import FEWEST_PAIRS

__all__ = [
    "FEWEST_PAIRS",
    "MOST_PAIRS",
    "Comparison",
    "Crossing",
    "Judgement",
    "Observation",
    "Remark",
    "Sensitivity",
    "budget_outlook",
    "calibrate",
    "is_timed",
    "judge",
    "launch_value",
    "observations",
    "readings",
    "to_remember",
    "typical",
    "worse_sign",
]
