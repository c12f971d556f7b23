import pytest

from devbench.results.model import DeviceInfo
from devbench.suite import Only, expand
from devbench.system.errors import DevbenchError
from tests.suite.test_variant import suite

SUITE = suite(
    **{
        "llama": {
            "matrix": {"t": [1, 4, 44], "q": ["Q4 K", "Q8"], "exclude": [{"t": 44, "q": "Q8"}]}
        },
        "llama on gpu": {},
    }
)
PIXEL, TWIN = (DeviceInfo(id=serial, model="Pixel 8") for serial in ("A1", "B2"))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("llama t=4 q=Q4 K", ["llama t=4 q=Q4 K"]),
        ("  llama q=Q8   t=4 rank 1 on Pixel 8 (A1) ", ["llama t=4 q=Q8"]),
        ("llama t=4", ["llama t=4 q=Q4 K", "llama t=4 q=Q8"]),
        ("llama t=44", ["llama t=44 q=Q4 K"]),
        ("llama on gpu", ["llama on gpu"]),
        ("size of x of llama t=44 on Pixel 8 (2 phones)", ["llama t=44 q=Q4 K"]),
        ("llama on gpu on Pixel 8", ["llama on gpu"]),
    ],
)
def test_a_case_is_taken_as_a_report_prints_it(text, labels):
    assert [variant.label for variant in expand(SUITE, [text])] == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lama t=4", "Did you mean 'llama'"),
        ("llama t=5", "no case with 't=5'"),
        ("llama t=44 q=Q8", "the matrix excludes"),
    ],
)
def test_a_text_that_names_no_case_is_refused(text, message):
    with pytest.raises(DevbenchError, match=message):
        Only(SUITE, [text])


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("pixel 8", [True, True]),
        ("Pixel 8 (B2)", [False, True]),
        ("A1", [True, False]),
        ("Pixel 8 (2 phones)", [True, True]),
    ],
)
def test_a_device_is_named_as_a_report_names_it(name, held):
    only = Only(SUITE, [f"llama on gpu on {name}"])
    assert [only.holds("llama on gpu", {}, device) for device in (PIXEL, TWIN)] == held


def test_a_device_that_the_case_does_not_run_on_is_refused():
    only = Only(SUITE, ["llama on gpu on Pixel 9"])
    with pytest.raises(DevbenchError, match=r"It runs on Pixel 8 \(A1\)"):
        only.check_devices([("llama on gpu", {}, PIXEL)])
