"""The statistics behind the verdicts: numbers in, numbers out.

The verdicts rest on `estimate`, `losses`, `bank` and `tosses`: read those first. `belief`, `chase`
and `schedule` choose the stakes and what to launch next, and `power` gives advice; they decide how
soon a verdict comes, never whether it is sound. `failures` is the test behind `failed`.
`sequential` and `e_process` are the simpler rule for metrics that do not gate.
docs/statistics.md explains the rule and what it promises.
"""
