"""The action's steps, in the order of `action.yml`; `cli/ci.py` names the function of each.

Each is a process of its own, and hands the next what it knows through a `Job`'s folder. A step
that meets a failure records it there and ends well, so that the failure is reported like a verdict
and only `gate` fails the job. A record that is missing is itself a failure. The steps that run a
build or a benchmark are never given the token.
"""
