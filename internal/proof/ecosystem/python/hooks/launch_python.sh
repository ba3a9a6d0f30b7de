# Puts the reporting modules in the way of pytest and unittest.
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
