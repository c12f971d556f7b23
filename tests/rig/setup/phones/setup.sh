#!/usr/bin/env bash
# Unpacks adbd, mksh, toybox and bubblewrap into DIR/root, from the machine's own apt sources.
# Never install the adbd package: its service offers a root shell to the whole network.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
cd "$1"

give_up() {
  echo "$1"
  exit 1
}

command -v apt-get > /dev/null || give_up "the test phones need Debian 12 or Ubuntu 24.04, or later"
command -v cc > /dev/null || give_up "the test phones need a C compiler: install gcc"

# Lists and downloads stay in DIR, so root is not needed.
mkdir -p apt/lists/partial apt/cache/archives/partial apt/sources root
apt=(apt-get -qq -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)"
  -o "Dir::State::lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt/cache")
release=()

# shellcheck disable=SC1091
if [ "$(. /etc/os-release && echo "${VERSION_CODENAME:-}")" = bookworm ]; then
  # Debian 12 has adbd only in its backports, which lie on the same mirror.
  # shellcheck disable=SC2016
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Release: bookworm' \
    'Component: main' | sed -n 1p)
  [ -n "$mirror" ] || give_up "apt's sources name no mirror of Debian 12"
  for suite in bookworm bookworm-updates bookworm-backports; do
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
  done > apt/sources.list
  apt+=(-o "Dir::Etc::sourcelist=$PWD/apt/sources.list" -o "Dir::Etc::sourceparts=$PWD/apt/sources")
  release=(--target-release bookworm-backports)
fi

"${apt[@]}" update || echo "Some of apt's sources did not answer."
cd apt/cache/archives
# The first call brings the libraries that the machine lacks; the second, the programs in any case.
"${apt[@]}" "${release[@]}" install --download-only --no-install-recommends --yes adbd ||
  give_up "apt could not fetch adbd, which takes a network and Debian 12 or Ubuntu 24.04, or later"
"${apt[@]}" "${release[@]}" download adbd android-libbase bubblewrap mksh toybox ||
  give_up "apt could not fetch bubblewrap, mksh and toybox"
cd "$1"
for package in apt/cache/archives/*.deb; do
  dpkg --extract "$package" root
done
rm -rf apt

mkdir programs
for name in adbd bwrap mksh toybox; do
  found=$(PATH=root/usr/sbin:root/usr/bin:root/bin:root/usr/lib/android-sdk/platform-tools type -P "$name") ||
    give_up "this release's packages have no $name"
  cp "$found" programs/
done
cc -shared -fPIC -o programs/confine.so "$here/confine.c" root/usr/lib/*/android/libbase.so.0 ||
  give_up "cc could not build confine.c"
