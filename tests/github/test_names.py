import re

from hypothesis import given
from hypothesis import strategies as st

from devbench.github.names import WHOLE, ArtifactSlot, slug

SHA = "a" * 40


def test_the_recipe_is_fixed_for_ever():
    slot = ArtifactSlot(slug("llama-bench"), slug("Pixel 8"), 2, 4)
    assert slot.name("build", SHA) == f"devbench-build-llama.bench-pixel_8~26cc2fab1cd9@2of4-{SHA}"


def test_names_that_look_alike_stay_apart():
    names = ["a-b", "a.b", "a_b", "a b", "A-b", "a/b", "a:b", "x" * 60, "x" * 61, "机", "型", WHOLE]
    assert len({*map(slug, names), WHOLE}) == len(names) + 1
    assert ArtifactSlot(slug("a-b"), slug("c")).name("build", SHA) != (
        ArtifactSlot(slug("a"), slug("b-c")).name("build", SHA)
    )


@given(st.text(), st.text(), st.integers(1, 256))
def test_any_name_is_one_that_github_takes_and_we_can_read_back(suite, part, shards):
    slot = ArtifactSlot(slug(suite), slug(part), shards, shards)
    name = slot.name("results", SHA)
    assert re.fullmatch(r"[a-z0-9_.~@-]{1,255}", name)
    assert (ArtifactSlot.parse(name, "results"), ArtifactSlot.parse(name, "build")) == (slot, None)
