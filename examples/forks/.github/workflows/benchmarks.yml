# A fork's code runs on your runner and your phones. Before you use this, require approval for
# all outside contributors, as docs/security.md describes.
name: Benchmarks

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  merge_group:

# A new push cancels its pull request's last run. No run on main is dropped: each is a baseline.
concurrency:
  group: ${{ github.workflow }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

permissions:
  contents: read
  actions: read # to download the baseline
  pull-requests: write # to comment; a fork gets only read, and comment.yml steps in
  statuses: write
  issues: write # for a regression on main that no pull request can be told of

jobs:
  benchmark:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: [self-hosted, android]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: org/devbench-action@v1
        with:
          build: scripts/build-android # yours; it leaves the program and its libraries in build/
          forks: true
