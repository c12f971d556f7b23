#!/usr/bin/env bash
# Leaves in DIR: perf/ (the program, with the libraries that the machine lacks), bin/perf (which
# starts it) and a folder for each build of work.cc. perf and Google Benchmark are apt's, unpacked.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"

give_up() {
  echo "$1"
  exit 1
}
command -v apt-get > /dev/null || give_up "perf is unpacked from apt's packages"
command -v c++ > /dev/null || give_up "the programs to profile need a C++ compiler: install g++"

mkdir -p apt/lists/partial apt/cache/archives/partial root perf bin
apt=(apt-get -qq -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache")
"${apt[@]}" update || echo "Some of apt's sources did not answer."
fetch() {
  "${apt[@]}" install --download-only --reinstall --no-install-recommends --yes "$@"
}
# The library is named too: apt fetches no dependency that the machine has.
google=(libbenchmark-dev "$(apt-cache "${apt[@]:2}" depends libbenchmark-dev | grep -om1 'libbenchmark[0-9][^ ]*')")
fetch linux-perf "${google[@]}" || fetch linux-tools-generic "${google[@]}" ||
  give_up "apt could not fetch perf and Google Benchmark"
for package in apt/cache/archives/*.deb; do
  dpkg --extract "$package" root
done

cp "$(find root/usr -type f -name perf -size +1M -print -quit)" perf/ ||
  give_up "this release's packages have no perf"
find root -path '*-linux-gnu/*' -name 'lib*.so.*' -exec cp -a {} perf/ \;
printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" exec "%s/perf" "$@"\n' "$PWD/perf" "$PWD/perf" > bin/perf
chmod +x bin/perf

build() {
  local folder=$1 flags=(-O2 -fno-ipa-icf "$here/work.cc" "${@:2}")
  mkdir "$folder"
  c++ -shared -fPIC -DLIBRARY "${flags[@]}" -o "$folder/libengine.so"
  c++ "${flags[@]}" -L "$folder" -lengine -o "$folder/work"
}
build base
build slower -DSLOW=3
build slower-library -DSLOW=9
build reshaped -DSLOW=3 -DRESHAPED
build waiting -DWAITING
for side in base slower; do
  c++ -O2 -fno-ipa-icf "$here/work.cc" -DSLOW="$([ $side = base ] && echo 0 || echo 3)" \
    -L $side -lengine -DGOOGLE -I root/usr/include -L root/usr/lib/*-linux-gnu -lbenchmark -o $side/google
  cp -L perf/libbenchmark.so.* $side/
done
rm -rf apt root
