confirm: 20m # more time, spent only on what looks slower

aliases:
  pixel: Pixel 8
  galaxy: SM-S911*
  xperia: XQ-DQ54

benchmarks:
  bench:
    binary: build/bench
    libraries: [build/*.so*]
    args: "{model} --benchmark_format=json"
    resources:
      model: models/tiny.bin
