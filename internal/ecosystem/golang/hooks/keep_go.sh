# Usage: keep_go.sh FOLDER PROGRAM [ARGUMENT...]
# Stands in for a test program under "go test -exec". It keeps the program in a folder of its own below FOLDER, with a
# script that runs it just as the go command would have.
kept=$1/$$
program=$2
shift 2
mkdir "$kept" && cp "$program" "$kept/${program##*/}" || exit
quoted() { printf "'%s' " "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }
{
	export -p
	echo "cd $(quoted "$PWD") || exit"
	printf 'export TENON_MUTANT="$1"; shift; exec '
	for word in "$kept/${program##*/}" "$@"; do quoted "$word"; done
	echo '"$@"'
} >"$kept/run.sh"
{ pwd -W 2>/dev/null || pwd -P; } >"$kept/folder"
