"""Leaving no process behind. A child may ignore a hang-up, or start a session of its own."""

from collections.abc import Collection

from devbench.devices.android.adb import Adb

TAG = "DEVBENCH_LAUNCH=1"
"""In the environment of all that a launch starts. Under the lease, any process with it is ours."""

# Only the shell user's processes are read: SELinux would log a denial for each of the others.
_FOR_EACH_OWN = """
    for process in /proc/[0-9]*; do
        pid=${{process#/proc/}}
        [[ -O $process && $pid != $BASHPID ]] && {{ {}; }}
    done
"""
_KILL_TAGGED = f"""
    for attempt in 1 2 3 4 5 6 7 8; do
        files=
        {_FOR_EACH_OWN.format('[[ $cleared = *" $pid "* ]] || files="$files $process/environ"')}
        [ -n "$files" ] && tagged=$(grep -lsz ^{TAG} $files; true) && [ -n "$tagged" ] || break
        for file in $tagged; do
            read -r fields < ${{file%environ}}stat || continue
            set -- ${{fields##*\\) }}
            kill -KILL -- -$3
        done
    done
"""


def residents(adb: Adb) -> list[int]:
    return [int(pid) for pid in adb.ask(_FOR_EACH_OWN.format("echo $pid")).split()]


def killing(adb: Adb, groups: Collection[int] = (), cleared: Collection[int] = ()) -> str:
    """A script that kills these process groups, those hung up on, and all that bears the tag.

    With nothing on the phone but processes that are `cleared`, it starts no program.
    """
    kills = "".join(f"kill -KILL -- -{group}\n" for group in {*groups, *adb.abandoned})
    adb.abandoned.clear()
    known = " ".join(map(str, [*groups, *cleared]))
    return f"{{ cleared=' {known} '\n{kills}{_KILL_TAGGED}}} 2> /dev/null\n"


def kill_leftovers(adb: Adb) -> None:
    adb.ask(killing(adb))
