# Runs "meson test", and leaves Meson's list of targets and its record of each test for the reader.
folder=.
previous=
for word; do
	case "$previous $word" in
	"-C "*) folder=$word ;;
	*" -C"?*) folder=${word#-C} ;;
	esac
	previous=$word
done

log=$folder/meson-logs/testlog.json
rm -f "$log"
"$@"
code=$?
[ ! -f "$log" ] || cat "$folder/meson-info/intro-targets.json" "$log" >"$results/$$.meson"
exit $code
