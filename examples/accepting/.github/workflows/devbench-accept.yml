# Turns the status and the comment when the label comes or goes, with no phone and no build.
# It is a workflow of its own, as any label would otherwise cancel a measurement.
name: Accept a regression
on:
  pull_request:
    types: [labeled, unlabeled]

permissions: {}

jobs:
  accept:
    if: github.event.label.name == 'devbench-accept'
    runs-on: ubuntu-latest
    timeout-minutes: 10
    concurrency: devbench-accept-${{ github.event.number }}
    permissions:
      actions: read # to download the results
      pull-requests: write
      statuses: write
    steps:
      - uses: org/devbench-action@v1
        with:
          role: accept
