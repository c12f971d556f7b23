import pytest

from devbench.system.globs import PathPatterns

FILES = [".hidden.so", "a.so", "back\\slash.so", "lib/b.so", "lib/deep/c.so"]


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.so", ["a.so", "back\\slash.so"]),
        ("./lib//*.so", ["lib/b.so"]),
        ("lib/**/*.so", ["lib/b.so", "lib/deep/c.so"]),
        ("**/[!bc].so", ["a.so"]),
        ("back\\slash.*", ["back\\slash.so"]),
        (".*.so", [".hidden.so"]),
    ],
)
def test_a_pattern_means_the_same_in_a_folder_and_in_a_list(folder, pattern, matches):
    patterns = PathPatterns([pattern])
    assert patterns.under(folder) == patterns.among(FILES) == matches


def test_a_pattern_may_lead_out_of_the_folder(folder):
    (folder / "link").symlink_to("lib/deep")
    assert PathPatterns(["link/../*.so"]).under(folder) == ["link/../b.so"]
    assert PathPatterns([f"{folder}/a.*"]).under(folder / "lib") == [f"{folder}/a.so"]
