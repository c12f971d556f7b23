# Comments for the runs that may not: those of forks and of Dependabot. It takes effect once it is
# on the default branch. Its token can write, so never check out or run a pull request's code here.
name: Benchmark comment

on: # zizmor: ignore[dangerous-triggers] It reads only validated samples from the run.
  workflow_run:
    workflows: [Benchmarks, Accept a regression] # the `name` of devbench.yml, and of ../accepting
    types: [completed]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'skipped' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
       github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # to download the results
      pull-requests: write # to comment
      statuses: write
    steps:
      - uses: org/devbench-action@v1
        with:
          role: ${{ github.event.workflow_run.name == 'Accept a regression' && 'accept' || 'report' }}
