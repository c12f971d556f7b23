import pytest

from devbench.devices.exits import ResultPatterns
from tests.devices.payloads import write

FILES = [".b.json", ".old/e.json", "a.json", "out/c.json", "out/deep/d.json", "r1.txt", "x\\y{1,2}"]


@pytest.fixture
def paths_in(tmp_path):
    for name in FILES:
        write(tmp_path / name, "")

    def listing(folder):
        listing.asked.append(folder)
        return [str(path.relative_to(tmp_path)) for path in (tmp_path / folder).glob("*")]

    listing.asked = []
    return listing


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        ([], []),
        (["*.json", "./a.json"], ["a.json"]),
        (["**/*.json"], ["a.json", "out/c.json", "out/deep/d.json"]),
        (["out/**", "r{rank}.txt"], ["out/c.json", "out/deep/d.json", "r1.txt"]),
        (["*/[cd].jso?", "absent/*"], ["out/c.json"]),
        ([".*", "**/.old/*"], [".b.json", ".old/e.json"]),
        (["x\\y{1,2}"], ["x\\y{1,2}"]),
    ],
)
def test_a_pattern_means_the_same_on_every_device(tmp_path, paths_in, patterns, expected):
    wanted = ResultPatterns(patterns, rank=1)
    for found in wanted.among(FILES), wanted.under(tmp_path), wanted.search(paths_in):
        assert [name for name in found if (tmp_path / name).is_file()] == expected


def test_a_search_lists_only_the_folders_that_can_hold_a_match(paths_in):
    assert ResultPatterns(["out/d*/*.json"]).search(paths_in) == ["out/deep/d.json"]
    assert paths_in.asked == ["out", "out/deep"]
