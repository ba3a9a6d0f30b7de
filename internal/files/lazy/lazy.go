// Package lazy keeps work out of the start of the program, which every command waits for.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a regular expression at its first use.
func Regexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
