package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"

	"github.com/pelletier/go-toml/v2"
	"github.com/tenon/tenon/internal/proof/install"
)

// Cure is a setting that would lift an obstacle.
type Cure struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

// namedFlag matches the end of an obstacle's sentence, which names a flag and its value, and perhaps a second choice.
var namedFlag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(` with --(allow-(?:port|socket|host|write|read)|keep-ignored|env-file|network) (.+?)(?:\.$| \(its variables\)| or --)`)
})

// CuresOf returns, once each, the settings that the sentences name.
func CuresOf(obstacles ...string) (cures []Cure) {
	for _, obstacle := range obstacles {
		if found := namedFlag().FindStringSubmatch(obstacle); found != nil {
			if cure := (Cure{strings.ReplaceAll(found[1], "-", "_"), found[2]}); !slices.Contains(cures, cure) {
				cures = append(cures, cure)
			}
		}
	}
	return cures
}

// Flag is the cure as it is typed.
func (c Cure) Flag() string {
	value := c.Value
	if strings.ContainsFunc(value, func(r rune) bool {
		return !strings.ContainsRune("/._-:", r) && !unicode.IsLetter(r) && !unicode.IsDigit(r)
	}) {
		value = install.Quote(value)
	}
	return "--" + strings.ReplaceAll(c.Key, "_", "-") + " " + value
}

// SettingsText writes cures as lines of a settings file.
func SettingsText(cures []Cure) string {
	settings := map[string]any{}
	for _, c := range cures {
		list, _ := settings[c.Key].([]any)
		port, notNumber := strconv.Atoi(c.Value)
		switch {
		case c.Key == "network", c.Key == "env_file":
			settings[c.Key] = c.Value
		case c.Key == "allow_port" && notNumber == nil:
			settings[c.Key] = append(list, port)
		default:
			settings[c.Key] = append(list, c.Value)
		}
	}
	text, _ := toml.Marshal(settings) // plain data
	return string(text)
}
