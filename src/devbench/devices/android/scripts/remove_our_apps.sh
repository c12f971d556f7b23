# shellcheck shell=ksh
# usage: remove_our_apps RECORD...
# Uninstalls each package whose hash is a line of its record. Needs installed_hash.
for record; do
    [ -f "$record" ] || continue
    hash=$(installed_hash "${record##*/}")
    case $hash in
        # The record stays: an install that was hung up on still goes through.
        "" | unreadable) continue ;;
    esac
    if grep -qxF "$hash" "$record"; then
        pm uninstall "${record##*/}" | grep -q Success || continue
    fi
    rm "$record"
done
true
