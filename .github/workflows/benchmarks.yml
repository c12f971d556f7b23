name: Benchmarks

on:
  push:
    branches: [main]
  pull_request:

# A new push cancels its pull request's last run. No run on main is dropped: each is a baseline.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

permissions:
  contents: read
  actions: read # to download the baseline
  pull-requests: write # to comment

jobs:
  benchmark:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 2
      - run: scripts/venv runtime
      # Python source is not all payload, so base is a checkout: the merge commit's first parent.
      - if: github.event_name == 'pull_request'
        run: |
          git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
          "$RUNNER_TEMP/base/scripts/venv" runtime
      - uses: ./
        with:
          config: benchmarks/devbench.yml
          base-dir: ${{ github.event_name == 'pull_request' && format('{0}/base', runner.temp) || '' }}
