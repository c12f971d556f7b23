confirm: 20m # more time, spent only on what looks slower

benchmarks:
  bench:
    binary: build/bench
    libraries: [build/*.so*]
    args: "{model} --benchmark_format=json"
    resources:
      model: models/tiny.bin
