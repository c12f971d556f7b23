# shellcheck shell=ksh
# Prints PATH:CONTENTS for each file that tells of a core's speed and that the shell may read.
for cpu in /sys/devices/system/cpu/cpu[0-9]*; do
    echo "$cpu/present:1"
    for file in cpu_capacity cpufreq/{related_cpus,cpuinfo_max_freq,scaling_{governor,min_freq,max_freq}}; do
        read -r value < "$cpu/$file" && echo "$cpu/$file:$value"
    done
done
