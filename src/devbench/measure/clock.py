"""Time, behind a seam, so that a budget of minutes can be tested in none."""

import threading
import time


class Clock:
    def now(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, interrupt: threading.Event) -> None:
        interrupt.wait(seconds)
