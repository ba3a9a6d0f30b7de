package plaintext

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// CheckCommand refuses what a web page or a word processor puts in place of a space or a quote, since a shell
// would take it for part of a word and the check would seem to be missing. Between quotes it may be meant.
func CheckCommand(text string) error {
	var quote rune
	for _, r := range text {
		switch {
		case r == quote:
			quote = 0
		case quote != 0, r == ' ', r == '\t', r == '\n', r == '\r':
		case r == '"', r == '\'':
			quote = r
		case unicode.IsControl(r):
			return errors.New("the command has a control character, as a backslash between double quotes starts an escape; put it between single quotes")
		case unicode.IsSpace(r), unicode.Is(unicode.Cf, r), strings.ContainsRune("‘’“”–—", r):
			return fmt.Errorf("the command has %U, which a shell does not read as a space, a quote or a dash; type it again, or put quotes round it if it is meant", r)
		}
	}
	return nil
}
