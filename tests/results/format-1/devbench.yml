devices: host
benchmarks:
  codec:
    binary: bench
    args: "{size} {mode}"
    resources: {size: size.txt}
    matrix: {mode: [run, crash]}
    warmup: 1
    metrics:
      decode: {at-least: 1ms}
