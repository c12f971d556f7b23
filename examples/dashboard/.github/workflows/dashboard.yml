# Publishes main's history to GitHub Pages after each run of the workflow named Benchmarks.
#
# A Pages site is public, even that of a private repository, unless Enterprise Cloud restricts it.
# This one shows your benchmarks' names and numbers, your phones, and the subjects of your commits.
# So it skips a private repository; to publish one all the same, delete the first line of the `if`.
# First set Settings > Pages > Source to "GitHub Actions". Each deployment replaces the whole site.
name: Dashboard
on:
  workflow_run: # zizmor: ignore[dangerous-triggers] It takes only the data of a push to main.
    workflows: [Benchmarks]
    types: [completed]
    branches: [main]
permissions: {}
concurrency: pages
jobs:
  publish:
    if: >-
      !github.event.repository.private &&
      github.event.workflow_run.event == 'push' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    permissions: {actions: read, contents: read, pages: write, id-token: write}
    environment: github-pages
    steps:
      # The commits and tags give the dashboard its subjects and releases.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: {persist-credentials: false, fetch-depth: 0, filter: "blob:none"}
      - name: Make the page
        env:
          GH_TOKEN: ${{ github.token }}
          RUN: ${{ github.event.workflow_run.id }}
        run: |
          gh run download "$RUN" --pattern 'devbench-results-*' --dir "$RUNNER_TEMP/results"
          # For a private copy of the action, first give git a token that can read it.
          pipx install git+https://github.com/org/devbench-action@v1
          mkdir "$RUNNER_TEMP/site"
          devbench history "$RUNNER_TEMP/results" --format html > "$RUNNER_TEMP/site/index.html"
      - uses: actions/upload-pages-artifact@7b1f4a764d45c48632c6b24a0339c27f5614fb0b # v4.0.0
        with:
          name: github-pages-${{ github.run_attempt }}
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@d6db90164ac5ed86f2b6aed7e0febac5b3c0c03e # v4.0.5
        with:
          artifact_name: github-pages-${{ github.run_attempt }}
