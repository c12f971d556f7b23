#!/usr/bin/env bash
# Unpacks aapt, aapt2 and Android's framework resources into DIR/root: they build the tests' APKs.
set -euo pipefail
cd "$1"

command -v apt-get > /dev/null || { echo "aapt comes from Debian or Ubuntu"; exit 1; }
mkdir -p lists/partial cache/archives/partial
apt=(apt-get -qq -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::lists=$1/lists" -o "Dir::Cache=$1/cache")
"${apt[@]}" update || echo "Some of apt's sources did not answer."
"${apt[@]}" install --download-only --reinstall --no-install-recommends --yes aapt android-framework-res ||
  { echo "apt could not fetch aapt and android-framework-res"; exit 1; }
find cache/archives -name '*.deb' -exec dpkg --extract {} root \;
rm -rf lists cache
