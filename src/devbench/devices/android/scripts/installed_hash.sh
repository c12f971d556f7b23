# shellcheck shell=ksh
# usage: installed_hash PACKAGE
# Prints the SHA-256 of each of the package's APKs, sorted, on one line; or "unreadable"; or nothing
# if it is not installed.
# shellcheck disable=SC2046  # Each answer is a list of words.
set -- $(pm path "$1" 2> /dev/null)
[ $# != 0 ] || return 0
set -- $(for apk; do sha256sum "${apk#package:}"; done | cut -c 1-64 | sort)
echo "${*:-unreadable}"
