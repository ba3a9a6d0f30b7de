#!/bin/sh
# Usage: launch.sh RUNNER PROGRAM [ARGUMENT...]
# Runs a test command so that it leaves its results in $TENON_RESULTS. Whatever
# reports there unsets that variable, so runners that a test starts are left alone.
runner=$1
shift
[ -n "${TENON_RESULTS:-}" ] || exec "$@"

# A file rather than a pipe: a server that a test leaves behind would hold a pipe open.
record() {
	log=$TENON_RESULTS/$$.$runner
	unset TENON_RESULTS
	{ pwd -W 2>/dev/null || pwd -P; } >"$log"
	"$@" >>"$log" 2>&1
	code=$?
	tail -n +2 "$log"
	exit $code
}

launch_go() {
	program=$1
	shift
	if [ "${1:-}" = -C ]; then cd "$2" && shift 2 || exit; fi
	[ "${1:-}" = test ] || exec "$program" "$@"
	shift
	if [ "${1:-}" = -C ]; then cd "$2" && shift 2 || exit; fi
	for word; do
		shift
		case $word in
		-c | -list | -list=*) plain=1 && set -- "$@" "$word" ;;
		-failfast | --failfast | -failfast=* | -update | --update | -update=*) ;;
		*) set -- "$@" "$word" ;;
		esac
	done
	[ -z "${plain:-}" ] || exec "$program" test "$@"
	record "$program" test -json -count=1 -failfast=false "$@"
}

launch_cargo() {
	case "${2:-} ${3:-}" in
	"test "* | "t "* | [+-]*" test") ;;
	*) exec "$@" ;;
	esac
	found= skip=
	for word; do
		shift
		case $skip$word in
		--message-format | --color | --format) skip=1 ;;
		-q | --quiet | --nocapture | --no-capture | --no-fail-fast | --message-format=* | --color=* | --format=*) ;;
		test | t)
			set -- "$@" "$word"
			[ -n "$found" ] || set -- "$@" --no-fail-fast --message-format=json --color=never
			found=1
			;;
		*) if [ -n "$skip" ]; then skip=; else set -- "$@" "$word"; fi ;;
		esac
	done
	unset RUST_TEST_NOCAPTURE
	export CARGO_TERM_QUIET=false RUST_BACKTRACE=0
	record "$@"
}

launch_python() {
	export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH$TENON_LIST_SEPARATOR}$TENON_HOOKS"
	previous=
	for word; do
		shift
		case "${previous##*/} ${word##*/}" in
		*" pytest" | *" py.test") export PYTEST_PLUGINS="${PYTEST_PLUGINS:+$PYTEST_PLUGINS,}tenon_pytest" ;;
		"-m unittest") word=tenon_unittest ;;
		python*" manage.py" | python*" test"*.py | python*" "*_test.py | python*" run"*tests.py) set -- "$@" -m tenon_unittest --tenon-script ;;
		esac
		set -- "$@" "$word"
		previous=$word
	done
	exec "$@"
}

launch_node() {
	case ${NODE_OPTIONS:-} in
	*"$TENON_HOOKS"*) ;;
	*) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require \"$TENON_HOOKS/preload.cjs\"" ;;
	esac
	exec "$@"
}

case $runner in
go) launch_go "$@" ;;
cargo) launch_cargo "$@" ;;
pytest | unittest) launch_python "$@" ;;
node | jest | vitest) launch_node "$@" ;;
esac
exec "$@"
