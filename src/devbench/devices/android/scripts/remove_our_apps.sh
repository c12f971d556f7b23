# shellcheck shell=ksh
# usage: remove_our_apps RECORDS
# Uninstalls each package that still has the hash in its record. Needs installed_hash.
for record in "$1"/*; do
    [ -f "$record" ] || continue
    case $(installed_hash "${record##*/}") in
        # The record stays: an install that was hung up on still goes through.
        "" | unreadable) ;;
        "$(< "$record")") pm uninstall "${record##*/}" | grep -q Success && rm "$record" ;;
        *) rm "$record" ;;
    esac
done
true
