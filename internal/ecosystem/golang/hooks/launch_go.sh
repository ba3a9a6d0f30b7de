# Makes "go test" write its results as JSON.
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
record go "$program" test -json -count=1 -failfast=false "$@"
