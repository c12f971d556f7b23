# devbench on itself, as .github/workflows/benchmarks.yml runs it. Run scripts/venv first.
devices: host
budget: 5m
threshold: 5%

benchmarks:
  start-up:
    binary: ../.venv/bin/devbench
    args: --help
    reader: wall-time
  compare:
    binary: ../.venv/bin/devbench
    args: compare {results} {results} --format markdown
    resources:
      results: ../tests/readers/outputs/google-benchmark.json
    reader: wall-time
