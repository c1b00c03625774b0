#!/bin/sh
# Runs a command, and logs how many run at once.
touch "running/$$"
sleep 0.3
find running -type f | wc -l >>counts
"$@"
status=$?
rm "running/$$"
exit $status
