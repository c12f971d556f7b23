import errno
import fcntl
from contextlib import ExitStack

import pytest

from devbench.system.locks import lock, try_lock


def is_free(path, **how):
    with try_lock(path, **how) as ours:
        return ours


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_an_exclusive_lock_has_one_holder_until_it_ends(tmp_path, kind):
    path = tmp_path / "new/lock"
    with lock(path, make=kind):
        assert path.is_dir() == (kind == "folder")
        assert not is_free(path)
        assert not is_free(path, shared=True)
        assert not is_free(path, required=False)
    assert is_free(path)


def test_a_shared_lock_keeps_out_only_an_exclusive_one(tmp_path):
    with try_lock(tmp_path, shared=True):
        assert (is_free(tmp_path, shared=True), is_free(tmp_path)) == (True, False)


def test_what_is_gone_is_not_locked_and_not_made(tmp_path):
    assert not is_free(tmp_path / "gone", shared=True)
    assert not (tmp_path / "gone").exists()


def test_a_waiter_makes_anew_what_the_holder_removed(tmp_path):
    path = tmp_path / "entry"
    with ExitStack() as holder:
        holder.enter_context(lock(path, make="folder"))
        with lock(path, make="folder", pause=lambda seconds: (path.rmdir(), holder.close())):
            assert path.is_dir()
            assert not is_free(path)


def test_a_file_system_without_locks_stops_only_who_requires_one(tmp_path, monkeypatch):
    def unsupported(descriptor, operation):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", unsupported)
    assert is_free(tmp_path, required=False)
    with pytest.raises(OSError, match="No locks"):
        is_free(tmp_path)
