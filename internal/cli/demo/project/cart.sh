# total prints the cost in cents of its arguments, each PRICExQUANTITY.
total() {
	sum=0
	for item in "$@"; do
		price=${item%x*}
		quantity=${item#*x}
		sum=$((sum + price + quantity))
	done
	echo "$sum"
}
