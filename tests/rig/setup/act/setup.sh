#!/usr/bin/env bash
# Leaves in DIR: bin/ (act and node), artifacts/ (the stand-ins for GitHub's artifact actions) and
# workloads/ (builds of workload.cc). Programs come from PATH, or else from conda-forge.
# Never run act here, even for its version: it reaches for the network as it starts.
set -euo pipefail
dir=$1
here=$(dirname "$0")

give_up() {
  echo "$1"
  exit 1
}
[ "$(uname)" = Linux ] || give_up "act runs only in a network namespace, which needs Linux"

packages=(benchmark=1.9)
command -v act || packages+=(act=0.2)
command -v c++ || packages+=(gxx)
if ! { command -v npm && node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'; }; then
  packages+=(nodejs)
fi
.venv/bin/python "$here/../conda.py" "$dir/conda" "${packages[@]}" ||
  give_up "could not install ${packages[*]} from conda-forge"
PATH=$dir/conda/bin:$PATH

mkdir "$dir/bin" "$dir/npm" "$dir/workloads"
ln -s "$(command -v act)" "$(node -p process.execPath)" "$dir/bin"

cp "$here"/package.json "$here"/*.js "$dir/npm"
npm install --prefix "$dir/npm" --ignore-scripts --no-audit --no-fund ||
  give_up "npm could not install @actions/artifact"
# Bundled, as the real actions are, they start several times faster.
"$dir/npm/node_modules/.bin/esbuild" "$dir"/npm/*.js --bundle --platform=node --format=esm \
  --outdir="$dir/artifacts" --out-extension:.js=.mjs \
  --banner:js='const require = (await import("node:module")).createRequire(import.meta.url);' ||
  give_up "esbuild could not bundle the artifact stand-ins"
rm -r "$dir/npm"

# On a phone, the builds start only if devbench has staged this library beside them.
cp -L "$dir/conda/lib/libbenchmark.so.1" "$dir/workloads"
compile() {
  c++ -std=c++17 -I "$dir/conda/include" "$here/workload.cc" "$dir/workloads/libbenchmark.so.1" \
    -o "$dir/workloads/$1" "${@:2}" || give_up "c++ could not build a Google Benchmark program"
}
compile base -DPASSES=10
compile slower -DPASSES=13
compile mended -DPASSES=10 -O1
compile crashing -DPASSES=10 -DCRASH
