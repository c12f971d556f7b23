"""The choices that a config names and a device carries out."""

from typing import Literal

Counter = Literal["memory", "instructions", "energy"]
Cpus = Literal["cluster", "big"] | tuple[int, ...]
CompileMode = Literal["speed", "baseline-profile", "none"]
IosTool = Literal["auto", "idb", "devicectl"]
