"""The statistics behind the verdicts: numbers in, numbers out.

Read `differences` (what a metric's launches show), `e_process` (the proof) and `posterior` (the
model that steers the run and earns a pass), in that order. `failures` is the test behind `failed`,
and `power` only gives advice. docs/statistics.md explains the rule and what it promises.
"""
