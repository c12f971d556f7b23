"""A small process that starts one program, times it, and ends all that it started.

It is run as a script, in a bare interpreter. Being apart from devbench, its clock never waits for
devbench's other threads; and since it stops the program when its own stdin closes, nothing
outlives even a devbench that was killed.

It reads an order from stdin, and writes a report to the descriptor that the order names. It starts
for every launch, so it keeps to modules that load at once.
"""

import _thread
import marshal
import os
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_NO_INPUT = (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)
_IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)
_HOLD = '{ read -r _ <&3; exec "$@" 3<&- 4>&-; } & echo $! >&4'


def main() -> None:
    order = marshal.load(sys.stdin.buffer)
    os.set_inheritable(order["report"], False)
    if sys.platform == "linux":
        _adopt_orphans()
    report: dict[str, float]
    try:
        report = _run(order["argv"], order["env"], order["cpus"], order["hold"], order["watcher"])
    except OSError as error:
        report = {"errno": error.errno or 0}
    _end_orphans()
    os.write(order["report"], marshal.dumps(report))


def _run(
    argv: list[str], env: dict[str, str], cpus: list[int], hold: bool, watcher: list[str]
) -> dict[str, float]:
    if cpus and sys.platform == "linux":
        os.sched_setaffinity(0, cpus)
    if hold:
        group, pid, gate = _start_held(argv, env)
        watching = _watch(watcher, pid) if watcher else None
        start = time.perf_counter()
        os.close(gate)
    else:
        watching = None
        start = time.perf_counter()
        group = pid = _spawn(argv, env)
    _thread.start_new_thread(_stop_when_told, (group, pid))
    ended = None
    while ended != pid:
        ended, status, usage = os.wait4(-1, 0)
    seconds, ended_at = time.perf_counter() - start, time.time()
    _kill(-group)
    if watching:
        _stop_watching(*watching)
    code = os.waitstatus_to_exitcode(status)
    return {
        "status": code if code >= 0 else 128 - code,
        "seconds": seconds,
        "ended": ended_at,
        "memory": usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024),
    }


def _spawn(argv: list[str], env: dict[str, str], descriptors: dict[int, int] | None = None) -> int:
    """In a process group of its own. `descriptors` maps the child's numbers to ours."""
    copies = [(os.POSIX_SPAWN_DUP2, ours, its) for its, ours in (descriptors or {}).items()]
    actions = [_NO_INPUT, *copies]
    return os.posix_spawn(
        argv[0], argv, env, file_actions=actions, setpgroup=0, setsigdef=_IGNORED_BY_PYTHON
    )


def _start_held(argv: list[str], env: dict[str, str]) -> tuple[int, int, int]:
    """Return the group, the process, and a gate: once that is closed, the program starts.

    Linux counts in a program's peak memory that of the process it was forked from. So a shell,
    which is tiny, forks it and leaves, and we adopt it.
    """
    held, gate = os.pipe()
    os.set_inheritable(held, True)  # It may be number 3 already, and then no copy is made.
    answer, answering = os.pipe()
    shell = _spawn(["/bin/sh", "-c", _HOLD, "sh", *argv], env, {3: held, 4: answering})
    os.close(answering)
    os.waitpid(shell, 0)
    return shell, int(os.read(answer, 32)), gate


def _watch(watcher: list[str], pid: int) -> tuple[int, int]:
    """Attach `perf stat`. It counts for as long as `cat` runs, whose echo shows that it began."""
    its_input, to_watcher = os.pipe()
    from_watcher, its_output = os.pipe()
    os.write(to_watcher, b"\n")
    argv = [*watcher, "--pid", str(pid), "--", "cat"]
    process = _spawn(argv, dict(os.environ), {0: its_input, 1: its_output})
    os.close(its_output)
    os.read(from_watcher, 1)
    return process, to_watcher


def _stop_watching(process: int, its_input: int) -> None:
    os.close(its_input)
    try:
        os.waitpid(process, 0)
    except ChildProcessError:
        return


def _stop_when_told(group: int, pid: int) -> None:
    os.read(0, 1)
    _kill(-group)
    _kill(pid)


def _kill(target: int) -> None:
    try:
        os.kill(target, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return


def _adopt_orphans() -> None:
    """A process that leaves the group, as a daemon does, still ends up as our child."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _end_orphans() -> None:
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        for child in _children():
            _kill(child)
        time.sleep(0.002)


def _children() -> list[int]:
    from pathlib import Path

    children = []
    for stat in Path("/proc").glob("[0-9]*"):
        try:
            parent = (stat / "stat").read_bytes().rpartition(b")")[2].split()[1]
        except (OSError, IndexError):
            continue
        if int(parent) == os.getpid():
            children.append(int(stat.name))
    return children


if __name__ == "__main__":
    main()
