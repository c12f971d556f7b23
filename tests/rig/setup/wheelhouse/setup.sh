#!/usr/bin/env bash
# Downloads all that the tests install, since they have no network:
# DIR/wheels holds the action's locks and our build backend, DIR/sources what Arm runners build.
set -euo pipefail
dir=$1
trap 'echo "pip could not download the packages in requirements/"' ERR

download=(.venv/bin/python -m pip download --quiet --disable-pip-version-check)
"${download[@]}" --dest "$dir/wheels" --require-hashes --no-deps \
  --requirement requirements/build.txt --requirement requirements/runtime.txt
"${download[@]}" --dest "$dir/wheels" --constraint <(grep -o '^packaging==[^ ]*' requirements/runtime.txt) hatchling
"${download[@]}" --dest "$dir/sources" --no-deps --no-binary adbutils \
  "$(grep -o '^adbutils==[^ ]*' requirements/runtime.txt)"
