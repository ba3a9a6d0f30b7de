. ./cart.sh

failures=0
expect() { # number, name, wanted, got
	if [ "$3" = "$4" ]; then
		echo "ok $1 - $2"
	else
		echo "not ok $1 - $2"
		echo "# wanted $3, got $4"
		failures=1
	fi
}

echo 1..2
expect 1 "an empty cart costs nothing" 0 "$(total)"
expect 2 "three of one item" 750 "$(total 250x3)"
exit $failures
