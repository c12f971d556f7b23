"""Leaving no process behind. A child may ignore a hang-up, or start a session of its own."""

from collections.abc import Iterable

from devbench.devices.android.adb import Adb

TAG = "DEVBENCH_LAUNCH=1"
"""In the environment of all that a launch starts. Under the lease, any process with it is ours."""

# Only the shell user's own processes are read: SELinux would log a denial for each of the others.
_KILL_TAGGED = f"""
    for attempt in 1 2 3 4 5 6 7 8; do
        own=
        for process in /proc/[0-9]*; do [ -O $process ] && own="$own $process/environ"; done
        tagged=$(grep -lsz ^{TAG} $own)
        [ -n "$tagged" ] || break
        for file in $tagged; do
            read -r fields < ${{file%environ}}stat || continue
            set -- ${{fields##*\\) }}
            kill -KILL -- -$3
        done
    done
"""


def killing(adb: Adb, groups: Iterable[int] = ()) -> str:
    """A script that kills these process groups, those hung up on, and all that bears the tag."""
    kills = "".join(f"kill -KILL -- -{group}\n" for group in {*groups, *adb.abandoned})
    adb.abandoned.clear()
    return f"{{ {kills}{_KILL_TAGGED}}} 2> /dev/null\n"


def kill_leftovers(adb: Adb) -> None:
    adb.ask(killing(adb))
