name: Benchmarks
on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]
  merge_group:

# A new push cancels its pull request's last run. No run on the branch is dropped.
concurrency:
  group: devbench-${{ github.event.number || github.sha }}
  cancel-in-progress: true

permissions: {}

jobs:
  bench:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: [self-hosted, ios]
    timeout-minutes: 90
    permissions:
      actions: read # to download the baseline
      contents: read
      issues: write # for a regression that no pull request can be told of
      pull-requests: write # to comment
      statuses: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # Needs Xcode on the runner, and a development certificate in an unlocked keychain.
      - uses: org/devbench-action@v1
        with:
          build: >-
            xcodebuild build -scheme Bench -configuration Release
            -destination generic/platform=iOS -derivedDataPath build
