# shellcheck shell=ksh
# usage: keep_granting PACKAGE PERMISSION...
# Grants the permissions again whenever the package is reinstalled, which moves its APK. Never ends.
package=$1
shift
while true; do
    apk=$(pm path "$package" | head -n 1)
    if [ -n "$apk" ]; then
        for permission; do pm grant "$package" "$permission"; done
        while [ -e "${apk#package:}" ]; do sleep 0.5; done
    fi
    sleep 0.1
done
