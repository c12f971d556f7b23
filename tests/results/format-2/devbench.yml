devices: host
benchmarks:
  codec:
    binary: bench
    profile: never
    metrics:
      load: {gate: false}
