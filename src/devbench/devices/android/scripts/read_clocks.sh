# shellcheck shell=ksh
# usage: read_clocks CORE...
# Adds to $clocks the seconds since boot, and each core's limit and time in each state.
# It starts no program and sends nothing, so that it can stand right beside a launch.
[ -r /proc/uptime ] && clocks+="uptime $(< /proc/uptime)"$'\n' || clocks+=$'uptime\n'
for core; do
    folder=/sys/devices/system/cpu/cpu$core/cpufreq
    clocks+="core $core"$'\n'
    [ -r "$folder/scaling_max_freq" ] && clocks+="limit $(< "$folder/scaling_max_freq")"$'\n'
    [ -r "$folder/stats/time_in_state" ] && clocks+=$(< "$folder/stats/time_in_state")$'\n'
done
true
