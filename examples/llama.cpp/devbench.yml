devices: android
budget: 30m
confirm: 30m # more time, spent only on what looks slower

benchmarks:
  llama:
    binary: build-android/bin/llama-bench
    # Short launches: the verdict rests on many pairs, not on many repetitions in one launch.
    args: -m {model} -t {cores} -p 128 -n 32 -r 2 -o json
    resources:
      # On the runner. It is copied to each phone once, and is not put in the baseline artifact.
      model: /srv/models/llama-3.2-1b-q4_0.gguf
    cpus: cluster # like cores; {cores} is their number
    timeout: 5m
