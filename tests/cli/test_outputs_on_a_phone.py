"""A native program's tensor, fetched from a test phone and held against base's."""

import pytest

from tests.devices.payloads import compile_c
from tests.rig.phones import lab  # noqa: F401

NETWORK = r"""
    #include <stdio.h>
    int main(void) {
      float logits[4] = {1, 2, 3, 4};
      for (int layer = 0; layer < LAYERS; layer++)
        for (int i = 0; i < 4; i++) logits[i] = logits[i] * SCALE + 1;
      fwrite(logits, sizeof logits, 1, fopen("logits.bin", "w"));
      printf("{\"metric\": \"decode\", \"value\": %d.5, \"unit\": \"ms\"}\n", 10 * LAYERS);
    }"""


@pytest.mark.parametrize(
    ("layers", "scale", "verdicts"),
    [(5, "1.1f", ("regressed", "incomparable")), (8, "1.1000001f", ("unchanged", "unchanged"))],
    ids=["dropped layers", "last bits"],
)
def test_the_output_decides_whether_a_speed_up_counts(project, lab, layers, scale, verdicts):  # noqa: F811
    lab.phone()
    (project.root / "old").mkdir()
    compile_c(project.root / "old/bench", NETWORK, "-DLAYERS=8", "-DSCALE=1.1f")
    compile_c(project.root / "bench", NETWORK, f"-DLAYERS={layers}", f"-DSCALE={scale}")
    project.config("outputs: {logits: {file: logits.bin, dtype: float32, tolerance: 0.001}}")
    ran = project.devbench("run", "--base-dir", "old", "--device", "android", "--format", "json")
    assert (ran.row("logits")["verdict"], ran.row()["verdict"]) == verdicts
