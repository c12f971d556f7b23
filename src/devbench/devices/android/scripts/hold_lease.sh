# shellcheck shell=ksh
# usage: hold_lease FOLDER SECONDS
# Prints "busy" if it has to wait for the lock, then the boot id and "held". It then answers each
# line of its input, and lets go when that ends or is silent for SECONDS.
while true; do
    mkdir -p "$1" && exec 9>> "$1/lease" || exit
    # mksh passes no descriptor above 2 to a program, so flock is given it as stdin.
    flock -n 0 <&9 && break
    echo busy
    flock 0 <&9 || exit
    # The job before may have deleted the folder, and a lock on a deleted file keeps nobody out.
    [ "$1/lease" -ef /proc/$$/fd/9 ] && break
done
read -r boot < /proc/sys/kernel/random/boot_id
echo "$boot"
echo held
while read -rt "$2"; do echo; done
