# shellcheck shell=ksh
# usage: installed_hash PACKAGE
# Prints the SHA-256 of the package's APK, or "unreadable"; nothing if it is not installed.
# shellcheck disable=SC2046  # Only the first word of each answer is wanted.
set -- $(pm path "$1" 2> /dev/null)
[ $# = 0 ] || { set -- $(sha256sum "${1#package:}"); echo "${1:-unreadable}"; }
