name: devbench
description: Benchmark pull requests on your own phones, in coin-tossed pairs against the merge base.
branding:
  icon: smartphone
  color: green

inputs:
  build:
    description: A shell command that builds it. It is run for head, and for base where no stored build serves.
  binary:
    description: The program or app to measure. Leave it out to use a config.
  args:
    description: Its arguments, split as a shell would. `{NAME}` is a resource's path on the device.
  resources:
    description: Files and folders that it needs, one `[NAME=]PATH` a line.
  libraries:
    description: Shared libraries that it needs, one path or pattern a line.
  config:
    description: The suite's config file. Without a binary, the default is `devbench.yml`.
  name:
    description: The suite's name. The default is the binary's file name, or the config's path less `.yml`.
  only:
    description: The benchmarks or cases to measure, as a report names them, by lines or commas.
  devices:
    description: Where to measure, by commas or lines. The default is the config's, or every attached phone.
  cpus:
    description: Pins each binary, to a `cluster` of like cores, all `big` ones, or cores such as `4-7`. `{cores}` in `args` is their number.
  interleave:
    description: Whether the two sides of each pair run in short turns, which is quieter. For binaries.
    default: "false"
  threshold:
    description: The smallest change that counts, such as `5%`. The default is the config's, or 3%.
  margin:
    description: The slowdown that ✅ rules out, such as `10%`. The default is the config's, or is learned from main.
  budget:
    description: Time for each device, such as `10m`. The default is the config's.
  confirm:
    description: More time for each device, spent only on what looks slower. The default is the config's.
  fail-on:
    description: What fails the job, such as `failed, regressed, not-checked, undecided`; or `none`.
    default: failed
  baseline:
    description: A tag or commit to compare with, in place of the merge base.
  base-dir:
    description: A checkout of base that the job has built, in place of a stored baseline.
  comment:
    description: When to comment on a pull request. One of `always`, `on-change`, `never`.
    default: always
  role:
    description: "`measure` only uploads results, `report` gathers those of a run, `all` is one job for both. `accept` heeds the label with no new run."
    default: all
  part:
    description: This job's name, where several jobs measure one suite. The default tells it from its namesakes.
  parts:
    description: The names of all those jobs, by commas or lines; or their number.
  shard:
    description: This job's share of the suite, such as `2/4`.
  retention-days:
    description: How long to keep the artifacts. The default is the repository's, and a week for builds.
  store-build:
    description: "`auto` keeps builds on the runner if `build` is set, and else uploads them. `true` always uploads; `false` keeps none."
    default: auto
  forks:
    description: "`true` lets a fork's code run on a self-hosted runner of a public repository."
    default: "false"
  mention:
    description: Who is told of a regression that no pull request can be told of, such as `@ana, @org/team`.
  matrix:
    description: This job's cell of a matrix, which keeps it apart from the others. There is no need to set it.
    default: ${{ toJSON(matrix) }}
  python:
    description: The Python, 3.11 or later, for devbench's own environment. The default is one on PATH.
  token:
    description: For reading artifacts, commenting and setting the status. The step that measures never gets it.
    default: ${{ github.token }}

outputs:
  status:
    description: The title, for programs. One of `failed`, `regressed`, `suspect`, `not-checked`, `undecided`, `passed`.
    value: ${{ steps.report.outputs.status }}
  conclusion:
    description: The gravest gating verdict, or `error` if there is none to give.
    value: ${{ steps.report.outputs.conclusion }}
  regressions:
    description: How many gating metrics regressed. Empty on `error`.
    value: ${{ steps.report.outputs.regressions }}
  results:
    description: The path of `results.json`. A reporter gives one for each part, a line each.
    value: ${{ steps.report.outputs.results }}
  comment-url:
    description: The address of the comment, if there is one.
    value: ${{ steps.report.outputs.comment-url }}

# An upload that fails, as on a full quota, is left to the later steps to report.
# Each step ends with `exec`: the runner signals a cancel to the step's own process, and no other.
runs:
  using: composite
  steps:
    - name: Set up devbench
      id: bootstrap
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/scripts/bootstrap"
      env:
        DEVBENCH_PYTHON: ${{ inputs.python }}

    - name: Check the inputs
      id: prepare
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci prepare
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_TOKEN: ${{ inputs.token }}
        DEVBENCH_BUILD: ${{ inputs.build }}
        DEVBENCH_BINARY: ${{ inputs.binary }}
        DEVBENCH_ARGS: ${{ inputs.args }}
        DEVBENCH_RESOURCES: ${{ inputs.resources }}
        DEVBENCH_LIBRARIES: ${{ inputs.libraries }}
        DEVBENCH_CONFIG: ${{ inputs.config }}
        DEVBENCH_NAME: ${{ inputs.name }}
        DEVBENCH_ONLY: ${{ inputs.only }}
        DEVBENCH_DEVICES: ${{ inputs.devices }}
        DEVBENCH_CPUS: ${{ inputs.cpus }}
        DEVBENCH_INTERLEAVE: ${{ inputs.interleave }}
        DEVBENCH_THRESHOLD: ${{ inputs.threshold }}
        DEVBENCH_MARGIN: ${{ inputs.margin }}
        DEVBENCH_BUDGET: ${{ inputs.budget }}
        DEVBENCH_CONFIRM: ${{ inputs.confirm }}
        DEVBENCH_FAIL_ON: ${{ inputs.fail-on }}
        DEVBENCH_BASELINE: ${{ inputs.baseline }}
        DEVBENCH_BASE_DIR: ${{ inputs.base-dir }}
        DEVBENCH_COMMENT: ${{ inputs.comment }}
        DEVBENCH_ROLE: ${{ inputs.role }}
        DEVBENCH_PART: ${{ inputs.part }}
        DEVBENCH_PARTS: ${{ inputs.parts }}
        DEVBENCH_SHARD: ${{ inputs.shard }}
        DEVBENCH_RETENTION_DAYS: ${{ inputs.retention-days }}
        DEVBENCH_STORE_BUILD: ${{ inputs.store-build }}
        DEVBENCH_FORKS: ${{ inputs.forks }}
        DEVBENCH_MENTION: ${{ inputs.mention }}
        DEVBENCH_MATRIX: ${{ inputs.matrix }}

    - name: Build
      id: build
      if: ${{ steps.prepare.outputs.build }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci build
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Find the baseline
      id: search
      if: ${{ steps.prepare.outputs.ready || steps.build.outputs.ready }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci search
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_TOKEN: ${{ inputs.token }}

    # Before measuring: a build alone is a full baseline, even if the phones are down.
    - name: Upload the build
      id: upload-build
      if: ${{ steps.search.outputs.build-artifact }}
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      env:
        NODE_EXTRA_CA_CERTS: ${{ steps.prepare.outputs.authorities }}
      with:
        name: ${{ steps.search.outputs.build-artifact }}
        path: ${{ steps.prepare.outputs.folder }}/build
        retention-days: ${{ steps.search.outputs.retention-days }}
        if-no-files-found: error
        overwrite: true

    - name: Build base
      id: build-base
      if: ${{ steps.search.outputs.builds-base }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci build-base
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Find an older baseline
      if: ${{ steps.build-base.outputs.failed }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci fall-back
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_TOKEN: ${{ inputs.token }}

    - name: Measure
      if: ${{ !cancelled() && steps.search.outputs.measure }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci measure
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_BUILD_UPLOAD: ${{ steps.upload-build.outcome }}

    - name: Restore the phones
      if: ${{ always() && steps.search.outputs.measure }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci restore
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Judge
      id: judge
      if: ${{ always() && steps.prepare.outputs.folder }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci judge
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_TOKEN: ${{ inputs.token }}

    - name: Upload the results
      id: upload-results
      if: ${{ always() && steps.prepare.outputs.results-artifact }}
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      env:
        NODE_EXTRA_CA_CERTS: ${{ steps.prepare.outputs.authorities }}
      with:
        name: ${{ steps.prepare.outputs.results-artifact }}
        path: ${{ steps.prepare.outputs.folder }}/results
        retention-days: ${{ steps.prepare.outputs.retention-days }}
        if-no-files-found: error
        overwrite: true

    - name: Upload the page
      id: upload-page
      if: ${{ always() && steps.judge.outputs.page }}
      continue-on-error: true
      uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
      env:
        NODE_EXTRA_CA_CERTS: ${{ steps.prepare.outputs.authorities }}
      with:
        name: ${{ steps.judge.outputs.page }} # `overwrite` goes by it, though the upload does not
        path: ${{ steps.prepare.outputs.folder }}/${{ steps.judge.outputs.page }}
        retention-days: ${{ steps.judge.outputs.retention-days }}
        if-no-files-found: error
        overwrite: true
        archive: false

    - name: Report
      id: report
      if: ${{ always() && steps.prepare.outputs.folder }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci report
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_TOKEN: ${{ inputs.token }}
        DEVBENCH_RESULTS_UPLOAD: ${{ steps.upload-results.outcome }}
        DEVBENCH_PAGE_UPLOAD: ${{ steps.upload-page.outcome }}
        DEVBENCH_PAGE_URL: ${{ steps.upload-page.outputs.artifact-url }}

    - name: Pass or fail
      if: ${{ always() && steps.prepare.outputs.folder }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci gate
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
