# Makes PHPUnit write a TeamCity log, which unlike its JUnit report outlasts a fatal error and says why a test was skipped.
is_phpunit=
unit=
configuration=
previous=
for word; do
	shift
	case $word in
	TENON_PHP_UNIT=*) unit=${word#*=} ;;
	esac
	case ${word##*/} in
	phpunit | phpunit.phar | simple-phpunit)
		if [ -z "$is_phpunit" ] && [ ! -f "$word" ]; then
			word=$(command -v "${word##*/}" || echo "${word##*/}")
		fi
		is_phpunit=yes
		;;
	esac
	case ${is_phpunit:+"$previous $word"} in
	"-c "* | "--configuration "*) configuration=$word ;;
	*" --configuration="*) configuration=${word#*=} ;;
	*" -c" | *" --configuration" | *" --stop-on-"*) ;;
	*) set -- "$@" "$word" ;;
	esac
	previous=$word
done
[ -n "$is_phpunit" ] || exec "$@"

log=$TENON_RESULTS/$$.phpunit
unset TENON_RESULTS

# A project that gets its PHPUnit elsewhere shows the version by marking its tests with attributes alone.
needs_later_phpunit() {
	grep -Eq '"phpunit/phpunit": *"[^0-9]*1[0-9]' composer.json 2>/dev/null ||
		! grep -rqsE '"phpunit/phpunit"|@(dataProvider|test\b)' composer.json tests test
}

# PHPUnit 9 passes over the tests that attributes mark, so it cannot stand in for a later one that the project requires.
if [ ! -e vendor/bin/phpunit ] && grep -rqsF 'PHPUnit\Framework\Attributes' tests test && needs_later_phpunit &&
	"$@" --version 2>/dev/null | grep -q '^PHPUnit [0-9]\.'; then
	echo "the installed PHPUnit is older than the project needs, and cannot read the tests' attributes" >&2
	exit 1
fi

folder=${configuration:-.}
for name in phpunit.xml phpunit.dist.xml phpunit.xml.dist; do
	if [ ! -f "$configuration" ] && [ -f "$folder/$name" ]; then
		configuration=$folder/$name
	fi
done

# No flag turns stopOnFailure off. The copy lies beside the original, since the paths in it are relative.
copy=
if grep -q 'stopOn[A-Za-z]*=' "$configuration" 2>/dev/null; then
	copy=$(dirname "$configuration")/.tenon-$$.xml
	sed "s/stopOn[A-Za-z]*=[\"'][a-z0-9]*[\"']//g" "$configuration" >"$copy"
	configuration=$copy
fi

# With nothing installed, the project's own classes still need Composer's autoloader, which takes no download.
made_vendor=
if [ -f composer.json ] && [ ! -e vendor ] && ! grep -q '"vendor-dir"' composer.json; then
	made_vendor=yes
	if COMPOSER_DISABLE_NETWORK=1 composer dump-autoload --dev --no-scripts --no-plugins --no-interaction >/dev/null 2>&1; then
		printf 'auto_prepend_file="%s/vendor/autoload.php"\n' "$(pwd -W 2>/dev/null || pwd)" >"$TENON_HOOKS/autoload.ini"
		export PHP_INI_SCAN_DIR="${PHP_INI_SCAN_DIR:-}$TENON_LIST_SEPARATOR$TENON_HOOKS"
	fi
fi

"$@" ${configuration:+--configuration "$configuration"} --log-teamcity "$log" --do-not-cache-result --no-coverage >"$log.printed" 2>&1
code=$?
cat "$log.printed"
{
	printf '\n##tenon %s %s\n' "$code" "$unit"
	tail -n 60 "$log.printed"
} >>"$log"
[ -z "$copy" ] || rm -f "$copy"
[ -z "$made_vendor" ] || rm -rf vendor
exit $code
