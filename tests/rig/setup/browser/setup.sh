#!/usr/bin/env bash
# Leaves DIR/chromium: the machine's own browser, or else Debian's, unpacked into DIR.
set -euo pipefail
dir=$1

for name in google-chrome google-chrome-stable chrome chromium chromium-browser; do
  if found=$(command -v "$name") && "$found" --version > /dev/null 2>&1; then
    ln -s "$found" "$dir/chromium"
    exit
  fi
done

give_up() {
  echo "$1: put chromium or chrome on PATH"
  exit 1
}
command -v apt-get > /dev/null || give_up "no browser, and no apt to fetch one"

# With lists and a cache of its own, apt needs no root. It fetches only what the machine lacks.
mkdir -p "$dir/apt/lists/partial" "$dir/apt/archives/partial"
apt=(apt-get --quiet --yes --no-install-recommends
  -o "Dir::State::Lists=$dir/apt/lists" -o "Dir::Cache=$dir/apt"
  -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update || give_up "apt could not read its package lists"
"${apt[@]}" install --download-only chromium-headless-shell fonts-dejavu-core ||
  give_up "apt could not fetch chromium-headless-shell"
for package in "$dir"/apt/archives/*.deb; do
  dpkg-deb --extract "$package" "$dir/root"
done
rm -r "$dir/apt"

cat > "$dir/chromium" <<'WRAPPER'
#!/bin/sh
root=$(dirname "$0")/root
for libraries in "$root"/lib/*-linux-gnu "$root"/usr/lib/*-linux-gnu "$root"/usr/lib/*-linux-gnu/pulseaudio; do
  export LD_LIBRARY_PATH="$libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
done
[ -d /etc/fonts ] || export FONTCONFIG_PATH="$root/etc/fonts" XDG_DATA_HOME="$root/usr/share"
exec "$root/usr/lib/chromium/chromium-headless-shell" "$@"
WRAPPER
chmod +x "$dir/chromium"
"$dir/chromium" --version || give_up "Debian's chromium does not start here"
