# shellcheck shell=ksh
# Prints how many threads run, or wait for a core, in the processes of a launch: the shell user's
# with an oom_score_adj of 1000. It starts no program.
count=0
for process in /proc/[0-9]*; do
    [[ -O $process && $process != "/proc/$BASHPID" ]] || continue
    read -r score < "$process/oom_score_adj" || continue
    [ "$score" = 1000 ] || continue
    for thread in "$process"/task/*; do
        read -r fields < "$thread/stat" && [[ ${fields##*\) } = R* ]] && ((++count))
    done
done
echo "$count"
