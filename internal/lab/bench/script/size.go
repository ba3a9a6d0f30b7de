package script

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// maxSizeLength keeps arithmetic away from endless digits.
const maxSizeLength = 64

// Size is a number of bytes.
type Size int64

type unit struct {
	suffix string
	bytes  int64
}

var units = [...]unit{{"Ti", 1 << 40}, {"Gi", 1 << 30}, {"Mi", 1 << 20}, {"Ki", 1 << 10}, {"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}}

// ParseSize reads a Kubernetes quantity that is worth a positive whole number of bytes.
func ParseSize(text string) (Size, error) {
	suffix := strings.TrimLeft(text, "+-0123456789.")
	at := slices.IndexFunc(units[:], func(u unit) bool { return u.suffix == suffix })
	var value *big.Rat
	if at >= 0 && len(text) <= maxSizeLength {
		value, _ = new(big.Rat).SetString(strings.TrimSuffix(text, suffix))
	}
	if value == nil {
		return 0, fmt.Errorf("%.40q is not a size; write a number, bare or with one of Ki Mi Gi Ti k M G T, such as 64Mi", text)
	}
	value.Mul(value, big.NewRat(units[at].bytes, 1))
	switch {
	case value.Sign() <= 0:
		return 0, fmt.Errorf("%q is not above zero; write a size such as 64Mi", text)
	case !value.IsInt():
		return 0, fmt.Errorf("%q is not a whole number of bytes; use a smaller unit", text)
	case !value.Num().IsInt64():
		return 0, fmt.Errorf("%q is more bytes than 63 bits can count; write a smaller size", text)
	}
	return Size(value.Num().Int64()), nil
}

// String uses the largest binary suffix that divides evenly.
func (s Size) String() string {
	for _, u := range units {
		if s != 0 && int64(s)%u.bytes == 0 {
			return strconv.FormatInt(int64(s)/u.bytes, 10) + u.suffix
		}
	}
	return "0"
}
