name: devbench
description: Benchmark pull requests on your own phones, in coin-tossed pairs against the merge base.
branding:
  icon: smartphone
  color: green

inputs:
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
  devices:
    description: Where to measure, by commas or lines. The default is the config's, or every attached phone.
  threshold:
    description: The smallest change that counts, such as `5%`. The default is the config's, or 3%.
  budget:
    description: Time for each device, such as `10m`. The default is the config's.
  fail-on:
    description: The verdicts that fail the job, such as `failed, regressed`; or `none`.
    default: failed
  baseline:
    description: A tag or commit to compare with, in place of the merge base.
  base-dir:
    description: A checkout of base that the job has built, in place of a stored baseline.
  comment:
    description: When to comment on a pull request. One of `always`, `on-change`, `never`.
    default: always
  role:
    description: "`measure` only uploads results, `report` gathers those of a run, `all` is one job for both."
    default: all
  part:
    description: This job's name, where several jobs measure one suite.
  parts:
    description: The names of all those jobs, by commas or lines; or their number.
  shard:
    description: This job's share of the suite, such as `2/4`.
  retention-days:
    description: How long to keep the artifacts. The default is the repository's.
  python:
    description: The Python, 3.11 or later, for devbench's own environment. The default is one on PATH.
  token:
    description: For reading artifacts and commenting. The step that measures never gets it.
    default: ${{ github.token }}

outputs:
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

    - name: Find the baseline
      id: prepare
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci prepare
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_TOKEN: ${{ inputs.token }}
        DEVBENCH_BINARY: ${{ inputs.binary }}
        DEVBENCH_ARGS: ${{ inputs.args }}
        DEVBENCH_RESOURCES: ${{ inputs.resources }}
        DEVBENCH_LIBRARIES: ${{ inputs.libraries }}
        DEVBENCH_CONFIG: ${{ inputs.config }}
        DEVBENCH_NAME: ${{ inputs.name }}
        DEVBENCH_DEVICES: ${{ inputs.devices }}
        DEVBENCH_THRESHOLD: ${{ inputs.threshold }}
        DEVBENCH_BUDGET: ${{ inputs.budget }}
        DEVBENCH_FAIL_ON: ${{ inputs.fail-on }}
        DEVBENCH_BASELINE: ${{ inputs.baseline }}
        DEVBENCH_BASE_DIR: ${{ inputs.base-dir }}
        DEVBENCH_COMMENT: ${{ inputs.comment }}
        DEVBENCH_ROLE: ${{ inputs.role }}
        DEVBENCH_PART: ${{ inputs.part }}
        DEVBENCH_PARTS: ${{ inputs.parts }}
        DEVBENCH_SHARD: ${{ inputs.shard }}
        DEVBENCH_RETENTION_DAYS: ${{ inputs.retention-days }}
        DEVBENCH_MATRIX_SIZE: ${{ strategy.job-total }}

    # Before measuring: a build alone is a full baseline, even if the phones are down.
    - name: Upload the build
      if: ${{ steps.prepare.outputs.build-artifact }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.build-artifact }}
        path: ${{ steps.prepare.outputs.folder }}/build
        retention-days: ${{ steps.prepare.outputs.retention-days }}
        if-no-files-found: error
        overwrite: true

    - name: Measure
      if: ${{ !cancelled() && steps.prepare.outputs.measure }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci measure
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Restore the phones
      if: ${{ always() && steps.prepare.outputs.measure }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci restore
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}

    - name: Upload the results
      if: ${{ always() && steps.prepare.outputs.results-artifact }}
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.prepare.outputs.results-artifact }}
        path: ${{ steps.prepare.outputs.folder }}/results
        retention-days: ${{ steps.prepare.outputs.retention-days }}
        if-no-files-found: error
        overwrite: true

    - name: Report
      id: report
      if: ${{ always() && steps.prepare.outputs.folder }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci report
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
        DEVBENCH_TOKEN: ${{ inputs.token }}

    - name: Pass or fail
      if: ${{ always() && steps.prepare.outputs.folder }}
      shell: bash
      run: exec "$DEVBENCH_PYTHON" -I "$GITHUB_ACTION_PATH/scripts/launch.py" ci gate
      env:
        DEVBENCH_PYTHON: ${{ steps.bootstrap.outputs.python }}
        DEVBENCH_FOLDER: ${{ steps.prepare.outputs.folder }}
