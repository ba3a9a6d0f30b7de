package report

import (
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report/prose"
)

// SettingsText writes cures as lines of a settings file.
func SettingsText(cures []prose.Cure) string {
	var lines []string
	values := map[string][]string{}
	for _, c := range cures {
		values[c.Key] = append(values[c.Key], TOMLValue(c))
	}
	for _, o := range config.Options() {
		switch given := values[o.Key]; {
		case given == nil:
		case o.List:
			lines = append(lines, o.Key+" = ["+strings.Join(given, ", ")+"]\n")
		default:
			lines = append(lines, o.Key+" = "+given[0]+"\n")
		}
	}
	return strings.Join(lines, "")
}

// TOMLValue writes a cure's value.
func TOMLValue(c prose.Cure) string {
	if port, err := strconv.Atoi(c.Value); err == nil && c.Key == "allow_port" {
		return strconv.Itoa(port)
	}
	line, _ := toml.Marshal(map[string]string{"v": c.Value}) // a string can always be encoded
	return strings.TrimSpace(strings.TrimPrefix(string(line), "v ="))
}
