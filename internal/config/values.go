package config

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// The parsers in this file read what is typed in a file, a variable or a flag
// alike. Each error says what is wrong and, after a semicolon, what to write.

func parseBlueprint(text string) (string, error) {
	switch {
	case text == "":
		return "", errors.New("it is empty; name a built-in blueprint or a file")
	case strings.ContainsFunc(text, unicode.IsControl):
		return "", errors.New("the path has a control character, as a backslash between double quotes starts an escape; separate folders with /")
	}
	return text, nil
}

// parseModel reads PROVIDER/MODEL. It takes "" for no choice, so that a stronger source can undo a weaker one.
func parseModel(text string) (string, error) {
	if text == "" {
		return "", nil
	}
	provider, model, _ := strings.Cut(text, "/")
	provider = providerName(provider)
	model = tomldoc.Trim(model)
	if provider == "" || model == "" || strings.ContainsFunc(provider+model, unicode.IsSpace) {
		return "", fmt.Errorf("%q is not a provider and a model; write PROVIDER/MODEL, where a built-in provider is one of: %s", text, strings.Join(builtinProviders, ", "))
	}
	return provider + "/" + model, nil
}

func providerName(text string) string {
	name := strings.ToLower(tomldoc.Trim(text))
	if name == "google" {
		return "gemini"
	}
	return name
}

func parseAgent(text string) (string, error) {
	if text == "" || isNone(text) {
		return "", nil
	}
	return parseChoice(text, "a coding CLI that tenon can drive", naming.Agents())
}

func parseVariablePattern(text string) (string, error) {
	stem, open := strings.CutSuffix(text, "*")
	name, err := parseVariableName(stem)
	if open {
		name += "*"
	}
	return name, err
}

var efforts = []string{"low", "medium", "high", "xhigh", "max"}

func parseEffort(text string) (string, error) {
	level, ok := tomldoc.Match(text, efforts)
	if !ok && text != "" {
		return "", fmt.Errorf("%q is not a level of effort; %s", text, tomldoc.Advice(text, efforts))
	}
	return level, nil
}

func parseSwitch(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither on nor off; write true or false", text)
}

func parseNegatedSwitch(text string) (bool, error) {
	on, err := parseSwitch(text)
	return !on, err
}

// parseDollars reads an amount of at least 0, such as 5, $2.50 or 3 USD.
func parseDollars(text string) (float64, error) {
	digits := strings.ToLower(text)
	for _, sign := range []string{"usd", "us$", "$"} {
		digits = tomldoc.Trim(strings.TrimSuffix(strings.TrimPrefix(digits, sign), sign))
	}
	if strings.Contains(digits, ",") {
		return 0, fmt.Errorf("the comma in %q could mark decimals or thousands; write it like 2.50 or 1000", text)
	}
	amount, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Trim(digits, "0123456789.e+-") != "" || amount < 0 {
		return 0, fmt.Errorf("%q is not an amount of US dollars; write it like 5 or 2.50", text)
	}
	return amount, nil
}

// ParseBudget reads an amount of US dollars above 0.
func ParseBudget(text string) (float64, error) {
	amount, err := parseDollars(text)
	if err == nil && amount == 0 {
		err = errors.New("a budget of 0 buys nothing, and does not mean unlimited; write an amount above 0")
	}
	return amount, err
}

// parseCount reads a whole number above 0, such as 50, 20,000,000, 128k or 20M.
func parseCount[T int | int64](text string) (T, error) {
	digits := strings.ToLower(text)
	scale := int64(1)
	if rest, ok := strings.CutSuffix(digits, "k"); ok {
		digits = rest
		scale = 1_000
	} else if rest, ok := strings.CutSuffix(digits, "m"); ok {
		digits = rest
		scale = 1_000_000
	}
	groups := strings.FieldsFunc(digits, func(r rune) bool { return r == ',' || r == '_' || unicode.IsSpace(r) })
	n, err := strconv.ParseInt(strings.Join(groups, ""), 10, 64)
	fits := n <= math.MaxInt64/scale && int64(T(n*scale)) == n*scale
	ambiguous := scale > 1 && len(groups) > 1 // in "1,500k" the comma could be a decimal one
	valid := err == nil && n > 0 && fits && !ambiguous
	for i := 1; i < len(groups); i++ {
		valid = valid && len(groups[i]) == 3
	}
	if !valid {
		return 0, fmt.Errorf("%q is not a whole number above 0; write it like 50, 200000 or 200k", text)
	}
	return T(n * scale), nil
}

// parseDuration reads 0, or amounts with units, such as 90s, 1h30m or "2 hours".
func parseDuration(text string) (time.Duration, error) {
	if text == "0" {
		return 0, nil
	}
	var total float64
	for rest := strings.ToLower(text); ; {
		var digits, word string
		digits, rest = cutWhile(rest, func(r rune) bool { return r == '.' || r >= '0' && r <= '9' })
		word, rest = cutWhile(rest, unicode.IsLetter)
		amount, err := strconv.ParseFloat(digits, 64)
		total += amount * float64(timeUnit(word))
		outOfRange := total >= math.MaxInt64 || 0 < total && total < 1
		if err != nil || timeUnit(word) == 0 || outOfRange {
			return 0, fmt.Errorf(`%q is not a time with its unit; write it like "90s", "10m" or "1h30m"`, text)
		}
		if rest == "" {
			return time.Duration(math.Round(total)), nil
		}
	}
}

func parseWait(text string) (time.Duration, error) {
	wait, err := parseDuration(text)
	if err == nil && wait == 0 {
		err = errors.New(`a wait of 0 is over at once, and does not mean unlimited; write a time such as "10m"`)
	}
	return wait, err
}

func timeUnit(word string) time.Duration {
	switch word {
	case "ms":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return 24 * time.Hour
	}
	return 0
}

// cutWhile splits text after its leading run of matching characters, and drops the space that follows.
func cutWhile(text string, match func(rune) bool) (run, rest string) {
	rest = strings.TrimLeftFunc(text, match)
	return text[:len(text)-len(rest)], tomldoc.Trim(rest)
}

// maxAttempts keeps the runs of each attempt's tests on every other's code to 56.
const maxAttempts = 8

func parseAttempts(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxAttempts {
		return 0, fmt.Errorf("%q is not a number of attempts; give one from 1 to %d", text, maxAttempts)
	}
	return n, nil
}
