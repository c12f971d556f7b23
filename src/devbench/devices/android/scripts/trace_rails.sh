# shellcheck shell=ksh
# usage: trace_rails CONFIG FILE
# Traces until a line of input comes, or the connection ends, and then prints the trace.
rm -f "$2"
print -r -- "$1" | perfetto --txt -c - -o "$2" > /dev/null &
trap : HUP
read -r _
kill $!
wait
cat "$2"
rm -f "$2"
