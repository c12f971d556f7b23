"""Verdicts as a pure function of results files, and the rule that says when to stop measuring.

docs/statistics.md explains the rule and what it promises.
"""

from devbench.judge.judgement import Comparison, Judgement, Remark
from devbench.judge.parts import judge
from devbench.judge.referee import Referee, launches_wanted

__all__ = ["Comparison", "Judgement", "Referee", "Remark", "judge", "launches_wanted"]
