"""The statistics behind the verdicts: numbers in, numbers out.

Read `estimate`, `e_process`, `sequential` and `power`, in that order. docs/statistics.md explains
the rule and what it promises.
"""
