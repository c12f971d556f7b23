import time
from dataclasses import replace

import pytest

from devbench.devices.android import cache
from devbench.devices.protocol import DeviceError
from devbench.system.errors import DevbenchError
from tests.devices.android.bench import MB, Bench, big, cached, once, payload


def models(phone):
    return {name: inode for name, inode in cached(phone).items() if not name.endswith(".tar")}


def test_a_big_resource_is_pushed_once_for_base_head_and_later_runs(phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        base = bench.stage_model(big("a"), "wc -c < model.bin # base")
        first = models(phone)
        head = bench.stage_model(big("a"), "wc -c < model.bin # head")
        assert int(once(base).stdout) == int(once(head).stdout) == len(big("a"))
    everything = cached(phone)
    with Bench(phone, tmp_path).session() as bench:
        bench.stage_model(big("a"), "wc -c < model.bin # head")
    assert len(first) == 1
    assert models(phone) == first
    assert cached(phone) == everything
    assert not (phone.tmp / "devbench/run").exists()


def test_many_tiny_files_travel_as_one(bench, phone):
    files = {f"images/{number % 7}/{number}": str(number) for number in range(1000)}
    staged = bench.stage("cat images/*/* | wc -c", files, {"images": "images"})
    assert int(once(staged).stdout) == len("".join(files.values()))
    assert len(cached(phone)) == 2


@pytest.mark.parametrize("contents", [b"small", big("a")], ids=["copied", "linked"])
def test_nothing_a_benchmark_does_to_a_resource_reaches_the_next_launch(bench, contents):
    files, resources = {"data/model": contents}, {"data": "data"}
    look = "cksum < data/model; stat -Lc %a data data/model; ls -A . data"
    base, head = (bench.stage(f'{look}; eval "$1" # {side}', files, resources) for side in "bh")
    pristine = once(base).stdout
    for harm in (
        "echo more >> data/model",
        "chmod +w data/model; echo X 1<> data/model",
        "chmod 0 data/model",
        "echo other > new; mv -f new data/model",
        "rm -f data/model",
        "chmod 0 data",
        "mkdir -p data/new/deep; ln -s nowhere .link; chmod 0 data/new",
        'rm -rf "$PWD"',
    ):
        assert once(head, args=(harm,)).stdout == pristine
        assert once(base).stdout == pristine, harm
        assert once(head).stdout == pristine, harm


def test_a_cache_spoiled_by_a_killed_run_is_not_believed(phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        right = once(bench.stage_model(big("a"))).stdout
    (name,) = models(phone)
    phone.shell(f"cd /data/local/tmp/devbench/cache; chmod +w {name}; echo X 1<> {name}")
    with Bench(phone, tmp_path).session() as bench:
        assert once(bench.stage_model(big("a"))).stdout == right


class Unplugging:
    """A source file that pulls the cable when half of it has been read."""

    def __init__(self, path, phone):
        self._file, self._phone = path.open("rb"), phone

    def open(self, mode):
        return self

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._file.close()

    def read(self, size):
        if self._file.tell() == 28 * MB:
            self._phone.go_offline()
        return self._file.read(size)


def test_an_interrupted_push_never_counts(bench, phone, tmp_path):
    """The partial file is not taken for the model, and the retry sends it all.

    https://github.com/openatx/adbutils/issues/64
    """
    whole = payload(tmp_path, "wc -c < m", {"m": big("a") * 4}, {"model": "m"})
    cut = replace(whole, sources={**whole.sources, "m": Unplugging(whole.sources["m"], phone)})
    with pytest.raises(DeviceError) as raised:
        bench.device.stage(cut)
    assert raised.value.transient
    (name,) = models(phone)
    assert 0 < (phone.tmp / "devbench/cache" / name).stat().st_size < 32 * MB
    phone.replug()
    bench.device.recover()
    assert int(once(bench.device.stage(whole)).stdout) == 32 * MB


@pytest.mark.parametrize("contents", [b"small", big("a")], ids=["copied", "linked"])
def test_a_file_that_changed_after_hashing_does_not_poison_the_cache(bench, tmp_path, contents):
    local = payload(tmp_path, "head -c 5 m", {"m": contents}, {"model": "m"})
    local.sources["m"].write_bytes(contents.upper())
    with pytest.raises(DevbenchError, match="has changed since it was hashed"):
        bench.device.stage(local)
    local.sources["m"].write_bytes(contents)
    assert once(bench.device.stage(local)).stdout == contents[:5]


def test_only_our_own_files_are_evicted_the_longest_unused_first(phone, tmp_path):
    """On a phone that is nearly full, the cache gives way and nothing else.

    https://github.com/flutter/flutter/issues/57325
    """
    names = {}
    for letter in "ab":
        with Bench(phone, tmp_path).session() as bench:
            bench.stage_model(big(letter))
        (names[letter],) = models(phone).keys() - names.values()
    time.sleep(1.1)  # The phone tells times in whole seconds.
    with Bench(phone, tmp_path).session() as bench:
        bench.stage_model(big("a"))
    phone.fill(leave=9 * MB)
    with Bench(phone, tmp_path).session() as bench:
        assert once(bench.stage_model(big("c"))).failure is None
    assert names["a"] in models(phone)
    assert names["b"] not in models(phone)
    assert (phone.tmp / "holiday.mp4").exists()


@pytest.mark.parametrize(
    ("gigabytes_free", "days_idle", "evicted"),
    [
        (60, {"a": 1, "b": 13}, ""),
        (60, {"a": 1, "b": 15}, "b"),
        (60, {"a": 1, "b": 4, "c": 2, "d": 3}, "bd"),
        (24, {"a": 1, "b": 2}, "b"),
        (21, {"a": 1, "b": 2}, "ab"),
        (20, {"a": 1, "b": 2}, "abu"),
    ],
)
def test_the_cache_is_bounded_by_age_size_and_free_space(gigabytes_free, days_idle, evicted):
    """The run used `u`, of 10 GiB; each other file has 2, and the disk 100."""
    held = {name: cache.FileStat(0, 2 << 30, 0, -86400 * days) for name, days in days_idle.items()}
    held["u"] = cache.FileStat(0, 10 << 30, 0, 0)
    assert cache.surplus(held, {"u"}, cache.Disk(gigabytes_free << 30, 100 << 30)) == set(evicted)


def test_the_cache_is_trimmed_only_once_a_run_has_used_all_it_needs(phone, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_SPARE_BYTES", 0)

    def after_a_run_of(letters):
        with Bench(phone, tmp_path).session() as bench:
            for letter in letters:
                bench.stage_model(big(letter))
        return models(phone)

    first = after_a_run_of("ab")
    assert after_a_run_of("ab") == after_a_run_of("") == first
    assert (len(first), len(after_a_run_of("a"))) == (2, 1)


def test_a_model_that_cannot_fit_fails_before_anything_is_pushed_or_evicted(bench, phone):
    """Head's model does not push out base's.

    https://github.com/flutter/flutter/issues/57325
    """
    base = bench.stage_model(big("a"))
    before = cached(phone)
    phone.fill(leave=4 * MB)
    with pytest.raises(DeviceError, match=r"PIXEL8.* is full: .* needs 1\d MB, and 4 MB") as raised:
        bench.stage_model(big("b"))
    assert not raised.value.transient
    assert cached(phone) == before
    assert once(base).failure is None


def test_a_suite_may_be_bigger_than_the_phone(bench, phone):
    phone.fill(leave=20 * MB)
    staged = [bench.stage_model(big(letter), "head -c 1 model.bin") for letter in "abc"]
    assert [once(each).stdout for each in staged] == [b"a", b"b", b"c"]


def test_the_cases_of_a_matrix_share_folders_but_two_sides_do_not(bench, tmp_path):
    local = payload(tmp_path, "pwd")
    first, second, third, fourth = (once(bench.device.stage(local)).stdout for _ in range(4))
    assert first != second
    assert (first, second) == (third, fourth)


def test_what_was_unpacked_is_written_out_before_the_first_launch(bench, phone):
    phone.tool("sync", "ls /data/local/tmp/devbench/run/*/libbig.so >> /rig/flushed; true")
    staged = bench.stage("true", {"libbig.so": big("a")})
    assert (phone.state / "flushed").read_text().split() == [f"{staged.folder}/libbig.so"]
