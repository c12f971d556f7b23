"""The choices that a config names and a device carries out."""

from typing import Literal

Counter = Literal["memory", "instructions", "energy"]
CompileMode = Literal["speed", "baseline-profile", "none"]
IosTool = Literal["auto", "idb", "devicectl"]
