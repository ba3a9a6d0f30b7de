# Configures, builds or tests, and leaves what the reader needs in sections that each begin with a line "#tenon NAME".
results=$TENON_RESULTS
unset TENON_RESULTS
[ "${1##*/}" != meson ] || . "$TENON_HOOKS/meson.sh"

step=configure
folder=
previous=
for word; do
	shift
	case "$previous $word" in
	"-B "* | "--test-dir "*) folder=$word ;;
	"--build -"*) step=build ;;
	"--build "*) step=build folder=$word ;;
	*" -B"?*) folder=${word#-B} ;;
	esac
	case $word in
	ctest | */ctest) step=test ;;
	--stop-on-failure | --progress | -Q | --quiet) continue ;;
	esac
	set -- "$@" "$word"
	previous=$word
done

# Asks CMake's file API which sources each program has.
configure() {
	if [ -n "$folder" ]; then
		mkdir -p "$folder/.cmake/api/v1/query" && : >"$folder/.cmake/api/v1/query/codemodel-v2"
	fi
	exec "$@"
}

# Builds all that can be built, and succeeds, so that the tests which did build are run.
build() {
	case " $* " in
	*" -- "*) ;;
	*) set -- "$@" -- ;;
	esac
	case $(grep '^CMAKE_GENERATOR:' "$folder/CMakeCache.txt" 2>/dev/null) in
	*Ninja*) set -- "$@" -k 0 ;;
	*"Unix Makefiles") set -- "$@" -k ;;
	'') exec "$@" ;;
	esac
	export CMAKE_BUILD_PARALLEL_LEVEL="${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN 2>/dev/null || echo 2)}"
	earlier_object=$(find "$folder" \( -name '*.o' -o -name '*.obj' \) -print | head -n 1)
	if "$@" >"$results/built" 2>&1; then
		cat "$results/built"
		exit 0
	fi
	# A program that no longer builds must not run as an earlier build left it.
	if [ -n "$earlier_object" ]; then
		cmake --build "$folder" --target clean >/dev/null || exit
		"$@" >"$results/built" 2>&1
	fi
	tee -a "$results/failed-build" <"$results/built"
	exit 0
}

section() {
	printf '\n#tenon %s\n' "$1"
}

run_tests() {
	unset GTEST_BRIEF GTEST_FAIL_FAST
	GTEST_COLOR=no "$@" --verbose >"$results/$$.printed" 2>&1
	code=$?
	cat "$results/$$.printed"
	# The tests may be registered in a folder below the top of the build.
	top=$(cd "${folder:-.}" && pwd)
	while [ ! -f "$top/CMakeCache.txt" ] && [ -n "$top" ]; do
		top=${top%/*}
	done
	{
		section source
		sed -n 's/^CMAKE_HOME_DIRECTORY:INTERNAL=//p' "$top/CMakeCache.txt"
		for reply in "$top"/.cmake/api/v1/reply/target-*.json; do
			section target
			cat "$reply"
		done
		section failed-build
		cat "$results/failed-build"
		section run
		cat "$results/$$.printed"
	} >"$results/$$.ctest" 2>/dev/null
	exit $code
}

case $step in
configure) configure "$@" ;;
build) build "$@" ;;
test) run_tests "$@" ;;
esac
