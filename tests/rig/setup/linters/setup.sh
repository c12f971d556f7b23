#!/usr/bin/env bash
# Leaves actionlint and shellcheck in DIR: the machine's own, or else conda-forge's.
set -euo pipefail
dir=$1

missing=()
for name in actionlint shellcheck; do
  command -v "$name" || missing+=("$name")
done
if [ ${#missing[@]} -gt 0 ] && ! .venv/bin/python tests/rig/setup/conda.py "$dir/conda" "${missing[@]}"; then
  echo "could not install ${missing[*]} from conda-forge: put them on PATH"
  exit 1
fi
for name in actionlint shellcheck; do
  ln -s "$(PATH=$PATH:$dir/conda/bin command -v "$name")" "$dir/$name"
done
