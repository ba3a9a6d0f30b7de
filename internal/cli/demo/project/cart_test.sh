. ./cart.sh

tests=0
failures=0
expect() { # name, wanted, got
	tests=$((tests + 1))
	if [ "$2" = "$3" ]; then
		echo "ok $tests - $1"
	else
		echo "not ok $tests - $1"
		echo "# wanted $2, got $3"
		failures=1
	fi
}

expect "an empty cart costs nothing" 0 "$(total)"
expect "three of one item" 750 "$(total 250x3)"

echo "1..$tests"
exit $failures
