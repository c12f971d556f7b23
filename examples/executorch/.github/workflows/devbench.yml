# Unlike the workflow that `devbench init` writes, this checks out submodules, into a folder of its own.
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
    runs-on: [self-hosted, android]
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
          submodules: recursive
          path: executorch # its build insists on this folder name
      # The runner's `python` has ExecuTorch's build requirements (./install_requirements.sh).
      - uses: org/devbench-action@v1
        with:
          config: executorch/devbench.yml
          build: | # at the top of the checkout, here executorch/
            android=(
              -DCMAKE_TOOLCHAIN_FILE="$ANDROID_NDK/build/cmake/android.toolchain.cmake"
              -DANDROID_ABI=arm64-v8a
              -DCMAKE_INSTALL_PREFIX=cmake-out-android
              -DCMAKE_BUILD_TYPE=Release
            )
            cmake --preset llm "${android[@]}" -DXNNPACK_ENABLE_ARM_BF16=OFF -B cmake-out-android
            cmake --build cmake-out-android --target install --parallel 8

            runner=examples/models/llama
            cmake "${android[@]}" -DBUILD_TESTING=OFF -DSUPPORT_REGEX_LOOKAHEAD=ON \
              -S "$runner" -B "cmake-out-android/$runner"
            cmake --build "cmake-out-android/$runner" --parallel 8
