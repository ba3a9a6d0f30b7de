#!/bin/sh
# Usage: launch.sh ECOSYSTEM PROGRAM [ARGUMENT...]
# Runs a test command so that it leaves its results in $TENON_RESULTS. Whatever
# reports there unsets that variable, so runners that a test starts are left alone.
# The ecosystem's script may change "$@" and the environment, or run the command itself.
ecosystem=$1
shift
[ -n "${TENON_RESULTS:-}" ] || exec "$@"

# Usage: record RUNNER PROGRAM [ARGUMENT...]
# Keeps what a command prints for the runner's reader, after a line that names the folder.
# A file rather than a pipe: a server that a test leaves behind would hold a pipe open.
record() {
	log=$TENON_RESULTS/$$.$1
	shift
	unset TENON_RESULTS
	{ pwd -W 2>/dev/null || pwd -P; } >"$log"
	"$@" >>"$log" 2>&1
	code=$?
	tail -n +2 "$log"
	exit $code
}

. "${0%/*}/launch_$ecosystem.sh"
exec "$@"
