"""From the evidence so far and the time that is left, the next trial. Nothing else chooses one."""

from devbench.schedule.scheduler import STORED_LAUNCHES, Scheduler
from devbench.schedule.task import Step, Task

__all__ = ["STORED_LAUNCHES", "Scheduler", "Step", "Task"]
