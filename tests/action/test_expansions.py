import pytest

from devbench.action.expansions import Expansion
from devbench.system.masking import masked

SECRET, THREADS = "${{ secrets.S }}", "${{ matrix.threads }}"


@pytest.mark.parametrize(
    ("written", "expanded"),
    [
        (f"run {SECRET}", "run swordfish"),
        (f"{THREADS} {SECRET}", "-t 4 swordfish"),
        (f"{SECRET} {THREADS}", "swordfish -t 4"),
        (f"a\nT='{SECRET}' make {THREADS}", "a\nT='swordfish' make"),
        ("run ${{ steps.login.outputs.token }}", "run swordfish"),
        ("run ${{ secrets['S'] || 'none' }}", "run swordfish"),
    ],
)
def test_the_workflows_text_tells_what_is_secret(written, expanded):
    expansion = Expansion(expanded, ["${{ matrix.all }}", "another", written])
    expansion.hide_secrets()
    assert (expansion.written, expansion.is_public) == (written, False)
    assert masked("bad swordfish") == "bad ***"


def test_only_a_change_that_is_no_secret_changes_the_digest():
    def digest(expanded):
        return Expansion(expanded, [f"make -j{THREADS} {SECRET}"]).digest

    assert digest("make -j4 old") == digest("make -j4 new") == digest("make -j4")
    assert digest("make -j4 old") != digest("make -j8 old")


def test_a_matrix_value_is_public():
    expansion = Expansion("-m Llama3-8B", ["-m ${{ matrix.model }}"])
    expansion.hide_secrets()
    expansion.hide_doubtful()
    assert (expansion.is_public, masked("Llama3-8B")) == (True, "Llama3-8B")
