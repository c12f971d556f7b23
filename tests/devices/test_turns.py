"""Two programs in turns, on the host and on a phone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from devbench.devices import android, host, turns
from devbench.devices.protocol import CancelledError, Command, Preparation
from devbench.devices.turns import TurnsRefusedError
from tests.devices.payloads import compile_c, payload_of, processes_with, wait_until, write
from tests.rig.phones import lab  # noqa: F401

PROGRAM = r"""
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <pthread.h>

static void *spin(void *unused) { for (;;); }

// Whether the process whose id is in that file is stopped, or has ended.
static int is_still(const char *name) {
  char path[64], state = 'T';
  int pid;
  FILE *file = fopen(name, "r");
  if (!file) return 0;
  int known = fscanf(file, "%d", &pid) == 1;
  fclose(file);
  sprintf(path, "/proc/%d/stat", pid);
  if (known && (file = fopen(path, "r"))) fscanf(file, "%*d %*s %c", &state), fclose(file);
  return known && (state == 'T' || state == 'Z');
}

int main(int argc, char **argv) {
  pthread_t thread;
  if (!strcmp(argv[1], "meet")) {
    FILE *file = fopen(argv[2], "w");
    fprintf(file, "%d\n", getpid()), fclose(file);
    while (!is_still(argv[3]));
  }
  if (!strcmp(argv[1], "doze")) pthread_create(&thread, 0, spin, 0);
  if (!strcmp(argv[1], "sleep") || !strcmp(argv[1], "doze")) usleep(400000);
  if (!strcmp(argv[1], "drive")) open("/dev/full", O_RDONLY), spin(0);
  if (!strcmp(argv[1], "spin")) fclose(fopen(argv[2], "w")), spin(0);
  if (!strcmp(argv[1], "crash")) return 3;
  printf("%s", argv[argc - 1]);
}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compile_c(tmp_path_factory.mktemp("turns") / "program", PROGRAM, "-w", "-pthread")


class Pair:
    def __init__(self, device, sides, shared, seen_at):
        self.device, self._sides, self.shared, self.seen_at = device, sides, shared, seen_at

    def launch(self, first, second):
        one, other = self._sides
        return one.launch_in_turns(Command(first, timeout=60), other, Command(second, timeout=60))


@pytest.fixture(params=["host", "android"])
def pair(request, program, tmp_path):
    """`shared` is a folder that both sides can write in, and `seen_at` is the test's path to it."""
    if request.param == "android":
        shared, seen_at = "/rig", request.getfixturevalue("lab").phone().state
    else:
        shared = seen_at = tmp_path
    (attached,) = (android if request.param == "android" else host).discover()
    device, built = attached.connect(), program.read_bytes()
    with device.session(Preparation()):
        sides = [device.stage(payload_of(write(tmp_path / it / "bench", built))) for it in "ab"]
        yield Pair(device, sides, shared, seen_at)


def test_each_runs_while_the_other_is_stopped_and_what_spoils_that_is_seen(pair, monkeypatch):
    one, other = f"{pair.shared}/one", f"{pair.shared}/other"
    met = pair.launch(("meet", one, other, "first"), ("meet", other, one, "second"))
    assert [(it.failure, it.stdout) for it in met] == [(None, b"first"), (None, b"second")]
    assert all(it.seconds > 0 for it in met)

    # One thread of the second spins all the while.
    assert all(it.turns.waits for it in pair.launch(("sleep",), ("doze",)))

    crashed, bystander = pair.launch(("crash",), ("spin", one))
    assert (crashed.exit_status, bystander.bystander) == (3, True)

    with pytest.raises(TurnsRefusedError, match="/dev/full"):
        pair.launch(("spin", one), ("drive",))

    never_enough = turns._script().replace("$2 / 20", "$2 + 1")
    monkeypatch.setattr(turns, "_script", lambda: never_enough)
    with pytest.raises(TurnsRefusedError, match="memory"):
        pair.launch(("spin", one), ("spin", one))
    wait_until(lambda: not processes_with(one))


def test_a_cancel_leaves_nothing_stopped_before_the_session_has_ended(pair, tmp_path):
    names = [f"{tmp_path.name}-{side}" for side in "ab"]
    with ThreadPoolExecutor() as pool:
        running = pool.submit(pair.launch, *(("spin", f"{pair.shared}/{it}") for it in names))
        wait_until(lambda: all((pair.seen_at / it).exists() for it in names))
        assert all(map(processes_with, names))
        pair.device.cancel()
        with pytest.raises(CancelledError):
            running.result()
    wait_until(lambda: not any(map(processes_with, names)))
