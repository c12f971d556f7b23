"""`counters` on a test phone, through `devbench run`."""

from tests.devices.payloads import compile_c

HOLDS = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    int main(void) {
      puts("{\\"metric\\": \\"decode\\", \\"value\\": 41.2, \\"unit\\": \\"ms\\"}");
      return *(volatile char *)memset(malloc(MB << 20), 0, MB << 20);
    }"""


def test_50_mb_more_is_regressed_on_a_phone_that_says_it_has_no_counters(project, phone):
    config = "benchmarks: {bench: {binary: bench, counters: [memory, instructions]}}"
    project.write("devbench.yml", config)
    compile_c(project.root / "bench", HOLDS, "-fno-builtin", "-DMB=50")
    project.store_baseline()
    compile_c(project.root / "bench", HOLDS, "-fno-builtin", "-DMB=100")
    ran = project.against_baseline("--fail-on", "regressed")
    assert ran.status == 1, ran.out + ran.err
    verdicts = {row["metric"]: row["verdict"] for row in ran.report["comparisons"]}
    assert (verdicts["peak memory"], verdicts["decode"]) == ("regressed", "unchanged")
    assert 0.9 < ran.row("peak memory")["change"] < 1
    assert "instructions" not in verdicts
    comment = project.devbench("compare", "devbench-out", "--format", "markdown").out
    assert "no instruction counters" in comment
