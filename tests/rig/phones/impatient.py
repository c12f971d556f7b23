"""`python -m tests.rig.phones.impatient ARG...` is devbench, but gives up on a phone sooner."""

from devbench.devices.android import deadlines

SHORT = {"ANSWER": 2.0, "RETURN": 1.0, "BOOT": 1.0, "HEARTBEAT": 0.2, "SILENCE": 3.0}


def shorten_deadlines(assign=setattr):
    for name, seconds in SHORT.items():
        assign(deadlines, name, seconds)


if __name__ == "__main__":
    from devbench.cli import main

    shorten_deadlines()
    main()
