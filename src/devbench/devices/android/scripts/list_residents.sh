# shellcheck shell=ksh
# Prints the id of each of the shell user's processes but this one.
for process in /proc/[0-9]*; do
    pid=${process#/proc/}
    [[ -O $process && $pid != "$BASHPID" ]] && echo "$pid"
done
