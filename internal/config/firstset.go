package config

import "strings"

// FirstSet returns the first of the variables that has a value, and that value.
func FirstSet(getenv func(string) string, names []string) (name, value string) {
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return name, value
		}
	}
	return "", ""
}
