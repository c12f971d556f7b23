# shellcheck shell=sh
# The benchmark that `devbench doctor` launches. Its first line is added for each kind of device.
case $1 in
    hash)
        for tool in sha256sum "shasum -a 256" md5sum; do
            $tool < "$2" 2> /dev/null && break
        done
        ;;
    echo)
        printf '%s|%s' "$2" "$PROBE"
        printf '%s' "$PROBE" >&2
        echo written > result.txt
        ;;
    hang)
        detach=$(command -v setsid)
        # shellcheck disable=SC2086  # macOS has no setsid.
        (trap '' HUP; exec $detach sleep 60) &
        echo "$$ $!"
        sleep 60
        ;;
    exit)
        status=$2
        shift 2
        # A process that was killed is still seen until it is reaped.
        for pid; do
            kill -0 "$pid" 2> /dev/null && sleep 2
            kill -0 "$pid" 2> /dev/null && echo "$pid"
        done
        exit "$status"
        ;;
    loop)
        count=0
        while [ $count -lt 30000 ]; do count=$((count + 1)); done
        [ -z "$2" ] || sleep "$2"
        ;;
esac
