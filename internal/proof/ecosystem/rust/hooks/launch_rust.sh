# Makes "cargo test" run every target and say which it runs.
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
