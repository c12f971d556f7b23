"""Reading's time and memory as outputs grow: `python -m benchmarks.overhead.readers`.

Each output is read at two sizes, the second four times the first. Linear growth is a ratio near 4.
"""

import json
import time
import tracemalloc
from contextlib import suppress

from devbench.readers import UnusableOutputError, read_output

SIZES = 250_000, 1_000_000


def google_benchmark(size):
    row = {"run_type": "iteration", "iterations": 100, "real_time": 8.5, "cpu_time": 8.5}
    rows = [row | {"name": f"BM_Copy/{index // 5}"} for index in range(size // 140)]
    return "Running ./bench\n" + json.dumps({"benchmarks": rows}, indent=2)


def pytest_benchmark(size):
    stats = {"mean": 1.0, "data": [0.000123456789] * (size // 16)}
    return json.dumps({"benchmarks": [{"fullname": "test_a", "stats": stats}]})


def repeated(line):
    return lambda size: line * (size // len(line))


OUTPUTS = {
    "Google Benchmark JSON in a log": google_benchmark,
    "pytest-benchmark samples": pytest_benchmark,
    "JSON lines": repeated('{"metric": "decode", "value": 41.2, "unit": "ms"}\n'),
    "Go results": repeated("BenchmarkEncode-8 \t 1000\t 125.5 ns/op\t 0 B/op\n"),
    "logcat with no results": repeated("01-02 03:04:05.678  1234  1250 I app: drew a frame\n"),
    "one line of broken JSON": repeated('{"metric": 12345, "value" x '),
}


def read(text):
    with suppress(UnusableOutputError):
        read_output([text])


def cost(text):
    """Seconds of CPU time, and the peak of allocated megabytes."""
    start = time.process_time()
    read(text)
    seconds = time.process_time() - start
    tracemalloc.start()
    read(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main():
    print(f"| Output | Seconds for {SIZES[1] / 1e6:g} MB | Growth | Peak MB | Growth |")
    print("| --- | --: | --: | --: | --: |")
    for name, make in OUTPUTS.items():
        read(make(1000))
        small, large = (cost(make(size)) for size in SIZES)
        cells = f"{large[0]:.2f} | {large[0] / small[0]:.1f}× | {large[1]:.0f}"
        print(f"| {name} | {cells} | {large[1] / small[1]:.1f}× |")


if __name__ == "__main__":
    main()
