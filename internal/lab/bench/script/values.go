package script

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

func parseName(text string) (string, error) {
	if strings.Trim(text, lowerAndDigits+"-") != "" || strings.HasPrefix(text, "-") {
		return "", fmt.Errorf("%.40q is not allowed; use a-z, 0-9 and, after the first character, -", text)
	}
	return text, nil
}

func parseStepName(text string) (string, error) {
	if utf8.RuneCountInString(text) > maxNameLength {
		return "", fmt.Errorf("it is longer than %d characters; shorten it", maxNameLength)
	}
	return text, nil
}

func parseProse(text string) (string, error) { return strings.TrimSpace(text), nil }

func parseKey(text string) (string, error) {
	if strings.Trim(text, lowerAndDigits+"ABCDEFGHIJKLMNOPQRSTUVWXYZ_-") != "" || len(text) > maxKeyLength {
		return "", fmt.Errorf("%.40q is not allowed; use at most %d of a-z, A-Z, 0-9, _ and -", text, maxKeyLength)
	}
	return text, nil
}

func parseThink(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 || d > maxDuration {
		return 0, fmt.Errorf("%.40q is not a duration above zero and up to 24h; write it like 2s, 250ms or 1m30s", text)
	}
	return d, nil
}

func wholeNumber(least, most int64) func(string) (int64, error) {
	return func(text string) (int64, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("%.40q is not allowed; write a whole number from %d to %d, with no unit", text, least, most)
		}
		return n, nil
	}
}
