#!/bin/sh
# usage: exits.sh STATUS COMMAND...
wanted=$1
shift
"$@"
status=$?
if [ "$status" -ne "$wanted" ]; then
  echo "exit status $status, expected $wanted" >&2
  exit 1
fi
