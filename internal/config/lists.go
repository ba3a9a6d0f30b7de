package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// isNone reports whether an item is the word that takes back what weaker sources gave.
func isNone(item string) bool { return strings.EqualFold(item, "none") }

// bindList is bind for a list, to which each source adds. A repository may add the items that repoMayAdd passes.
func bindList[T comparable](o Option, field func(*Settings) *[]T, split func(string) []string, parse func(string) (T, error), repoMayAdd func(T) bool) Option {
	o.List = true
	o.set = func(s *Settings, text string) error {
		list := slices.Clone(*field(s))
		for _, item := range split(text) {
			item = tomldoc.Trim(item)
			if item == "" {
				continue
			}
			if isNone(item) {
				list = nil
				continue
			}
			value, err := parse(item)
			if err != nil {
				return err
			}
			if !slices.Contains(list, value) {
				list = append(list, value)
			}
		}
		*field(s) = list
		return nil
	}
	o.repoMay = func(before, after *Settings) bool {
		return !slices.ContainsFunc(*field(after), func(item T) bool { return !slices.Contains(*field(before), item) && !repoMayAdd(item) })
	}
	return o
}

func never[T any](T) bool { return false }

// byLine splits items that may hold commas and spaces, as paths do.
func byLine(text string) []string { return strings.Split(text, "\n") }

func byComma(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || r == '\n' })
}

func byWord(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
}
