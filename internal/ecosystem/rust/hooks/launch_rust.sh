# Makes "cargo test" and "cargo nextest run" run every target and say which they run.

# Where nextest is not installed, Cargo runs the same tests, unless one of nextest's filters chooses them.
case " $* " in
*" -E"* | *" --filter"* | *" --partition"* | *" --run-ignored"*) ;;
*" nextest run "* | *" nextest r "*)
	if ! "$1" nextest --version >/dev/null 2>&1; then
		targets=--tests found= skip=
		for word; do
			shift
			case $skip$word in
			--profile | -P | --retries | --no-tests | --test-threads | --*status-level | --*-output | --max-fail) skip=1 ;;
			--profile=* | --retries=* | --no-tests=* | --test-threads=* | --*status-level=* | --*-output=* | --max-fail=*) ;;
			nextest | --fail-fast | --ff | --nff | --hide-progress-bar) ;;
			--cargo-profile) set -- "$@" --profile ;;
			--lib | --bin* | --test | --tests | --example* | --bench* | --all-targets) targets= && set -- "$@" "$word" ;;
			run | r) if [ -n "$found" ]; then set -- "$@" "$word"; else found=1 && set -- "$@" test; fi ;;
			--) set -- "$@" $targets -- && targets= ;;
			*) if [ -n "$skip" ]; then skip=; else set -- "$@" "$word"; fi ;;
			esac
		done
		set -- "$@" $targets
	fi
	;;
esac

case " ${2:-} ${3:-} ${4:-} " in
*" nextest run "* | *" nextest r "*)
	found= skip=
	for word; do
		shift
		if [ -n "$skip" ]; then
			skip=
			continue
		fi
		case $word in
		--color | --status-level | --final-status-level | --failure-output | --success-output | --max-fail | --cargo-message-format | --message-format) skip=1 ;;
		--color=* | --*status-level=* | --*-output=* | --max-fail=* | --*message-format=*) ;;
		--fail-fast | --ff | --no-fail-fast | --nff | --nocapture | --no-capture) ;;
		run | r)
			set -- "$@" "$word"
			[ -n "$found" ] || set -- "$@" --no-fail-fast --color=never --cargo-message-format=json \
				--status-level=all --final-status-level=none --failure-output=immediate --success-output=never
			found=1
			;;
		*) set -- "$@" "$word" ;;
		esac
	done
	export RUST_BACKTRACE=0
	record nextest "$@"
	;;
esac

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
record cargo "$@"
