# shellcheck shell=ksh
# usage: kill_leftovers TAG 'GROUP...' 'CLEARED_PID...'
# Kills these process groups, and the group of each process that has TAG in its environment or
# an oom_score_adj of 1000: a child may ignore a hang-up, or start a session of its own.
# TERM follows KILL for what SELinux does not let the shell kill: perfetto, and an app's simpleperf.
# With nothing on the phone but cleared processes, it starts no program.
# shellcheck disable=SC2086  # Lists of numbers and of paths in /proc are split on purpose.
tag=$1 cleared=" $3 "
read -r own < /proc/self/oom_score_adj
for group in $2; do
    kill -KILL -- "-$group"
done
for attempt in 1 2 3 4 5 6 7 8; do
    files='' marked=''
    for process in /proc/[0-9]*; do
        pid=${process#/proc/}
        # Only the shell user's processes are read: SELinux would log a denial for each other one.
        [[ -O $process && $pid != "$BASHPID" && $cleared != *" $pid "* ]] || continue
        files="$files $process/environ"
        read -r score < "$process/oom_score_adj" && [[ $score = 1000 && $own != 1000 ]] &&
            marked="$marked $process/environ"
    done
    [ -n "$files" ] || break
    tagged=$(grep -lsz "^$tag" $files)$marked
    [ -n "$tagged" ] || break
    for file in $tagged; do
        read -r fields < "${file%environ}stat" || continue
        set -- ${fields##*\) }
        kill -KILL -- "-$3"
        kill -TERM -- "-$3"
    done
    # A trace takes a moment to be written out.
    [ "$attempt" -lt 3 ] || sleep 0.2
done
