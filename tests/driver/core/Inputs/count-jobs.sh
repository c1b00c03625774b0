#!/bin/sh
# A launcher that logs how many compilers run at once.
touch "running/$$"
sleep 0.3
find running -type f | wc -l >>counts
"$@"
status=$?
rm "running/$$"
exit $status
