# Unlike the workflow that `devbench init` writes, this builds, measures and reports in separate jobs.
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

env:
  PARTS: pixel, galaxy, xperia

jobs:
  build:
    if: ${{ !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: scripts/build-android # yours; it leaves the program and its libraries in build/
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: build
          path: build
          retention-days: 1
          overwrite: true

  measure:
    needs: build
    strategy:
      fail-fast: false # one dead phone must not cancel the others
      matrix:
        phone: [pixel, galaxy, xperia] # each is a runner's label, and an alias in devbench.yml
    runs-on: [self-hosted, "${{ matrix.phone }}"]
    timeout-minutes: 45
    permissions:
      contents: read
      actions: read # to download the baseline
      pull-requests: read # to learn of a later push, and of what regressed at the last
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: build
          path: build
      - uses: org/devbench-action@v1
        with:
          role: measure
          # Head's was downloaded. Base is built here, and only if this runner has not kept it.
          # That takes the toolchain, and the NDK has none for Arm Linux: there, leave `build` out.
          build: test -e build/bench || scripts/build-android
          devices: ${{ matrix.phone }}
          part: ${{ matrix.phone }}
          parts: ${{ env.PARTS }}

  report:
    needs: measure
    # Also when a job has died, so that the comment names it.
    if: ${{ !cancelled() && !github.event.pull_request.draft }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # to download the results
      pull-requests: write # to comment
      statuses: write
      issues: write # for a regression on main that no pull request can be told of
    steps:
      - uses: org/devbench-action@v1
        with:
          role: report
          parts: ${{ env.PARTS }}
