# shellcheck shell=bash
# usage: take_turns MICROSECONDS PID PID
# Lets the groups of two processes run in turns of about that length, until both have ended.
# It is for mksh and bash alike, and starts no program on its way.
#
# It prints "ready", and begins once both have stopped themselves. If its input ends, or it ends
# early itself, it kills both: nothing is left stopped. At the end it prints for each process
# "side BEGAN TURNS WAITS"; or, if they cannot share the device, "memory" or "device PATH".
# Unless it is killed, its last line is "over".
# shellcheck disable=SC2086  # Lists of numbers and of fields are split on purpose.
length=$1
pids[0]=$2 pids[1]=$3
exec 2> /dev/null

# Sets `state` and `group` to those of a folder in /proc.
read_stat() {
    stat=
    read -rN 64 stat < "$1/stat"
    set -- ${stat##*\) }
    state=$1 group=$3
}

# Only newer processes are read, for speed. A member that is missed makes its side look idle.
find_members() {
    members[side]=
    for process in /proc/[0-9]*; do
        [[ ${process#/proc/} -ge ${groups[side]} && -O $process ]] || continue
        read_stat "$process"
        [[ $group = "${groups[side]}" ]] && members[side]+=" $process"
    done
}

# A thread that waits for a busy one is part of the work. One that sleeps or reads is not.
is_busy() {
    busy=
    for process in ${members[side]}; do
        for thread in "$process"/task/*; do
            read_stat "$thread"
            place=
            [[ $state = [DS] ]] && read -r place < "$thread/wchan"
            case $state:$place in
                # To start, to end or to map memory takes locks that any other process may hold.
                [RTZ]:* | D:*mmap* | D:*vma* | D:*dcache*) busy=yes ;;
                # A sleep that a stop has interrupted is named only as a system call.
                D:* | S:*nanosleep* | S:*syscall*) return 1 ;;
            esac
        done
    done
    [[ $busy ]]
}

# A program that spins until its GPU is done looks busy, but has the driver open.
require_no_device() {
    for process in ${members[side]}; do
        for file in "$process"/fd/*; do
            [[ -c $file ]] || continue
            for plain in null zero random urandom ashmem pmsg0; do
                [[ $file -ef /dev/$plain ]] && continue 2
            done
            path=$(readlink "$file") && echo "device $path" && exit
        done
    done
}

require_memory() {
    read -rN 90 text < /proc/meminfo
    set -- $text
    if [[ $7 = MemAvailable: ]] && (($8 < $2 / 20)); then
        echo memory
        exit
    fi
}

end_side() {
    [[ ${pids[side]} ]] && kill -KILL -- "-${groups[side]}"
    pids[side]=
}

has_ended() {
    read_stat "/proc/${pids[side]}"
    [[ ${state:-Z} = [ZX] ]]
}

watch_side() {
    if has_ended; then
        end_side
        return
    fi
    ((turns[side]++ % 8 == 7)) && require_no_device
    is_busy && return
    # A second look finds a new child, and lets a hand-over between two threads pass.
    find_members
    is_busy || has_ended || ((++waits[side]))
}

# For so many microseconds, under a second.
pause() {
    padded=$((1000000 + $1))
    read -rt "0.${padded#1}" _
    (($? > 128)) || exit
}

# Sets `elapsed` to the microseconds since the last call. mksh's 32 bits wrap, which does no harm.
tick() {
    now=$EPOCHREALTIME
    now=$((${now%.*} * 1000000 + 10#${now#*.}))
    elapsed=$((now - last)) last=$now
    ((elapsed >= 0 && elapsed < 1000000)) || elapsed=${owed[side]}
}

trap 'for side in 0 1; do end_side; done; echo over' EXIT
trap exit HUP PIPE TERM
for side in 0 1; do
    read_stat "/proc/${pids[side]}"
    groups[side]=$group members[side]=/proc/${pids[side]} owed[side]=0
    began[side]='' turns[side]=0 waits[side]=0
    ((group > 1)) || pids[side]=
done
echo ready
for side in 0 1; do
    until has_ended || [[ $state = T ]]; do pause 2000; done
done
tick
while [[ ${pids[0]}${pids[1]} ]]; do
    require_memory
    # Turns of one length would round the median of a program's samples to a whole number of them.
    share=$((length / 2 + RANDOM * length / 32768))
    # A side that has ended keeps its empty turns, and one that overran its turn gives that back.
    for side in 0 1; do
        (((owed[side] += share) > 0)) || continue
        : "${began[side]:=$EPOCHREALTIME}"
        [[ ${pids[side]} ]] && kill -CONT -- "-${groups[side]}"
        pause "${owed[side]}"
        [[ ${pids[side]} ]] && watch_side
        [[ ${pids[side]} ]] && kill -STOP -- "-${groups[side]}"
        tick
        ((owed[side] -= elapsed))
    done
done
for side in 0 1; do
    echo "side ${began[side]} ${turns[side]} ${waits[side]}"
done
