package python

import (
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// toxTable is tox.toml, or [tool.tox] in pyproject.toml.
type toxTable struct {
	Legacy string                    `toml:"legacy_tox_ini"`
	List   []any                     `toml:"env_list"`
	Base   map[string]any            `toml:"env_run_base"`
	Envs   map[string]map[string]any `toml:"env"`
}

// toxSectionsOfTOML gives TOML settings as they would be written in tox.ini. A file that does not parse has none.
func toxSectionsOfTOML(text string, isPyproject bool) map[string]map[string]string {
	var project struct{ Tool struct{ Tox toxTable } }
	var target any = &project.Tool.Tox
	if isPyproject {
		target = &project
	}
	if toml.Unmarshal([]byte(text), target) != nil {
		return nil
	}
	table := project.Tool.Tox
	if table.Legacy != "" {
		return readINISections(withoutMargin(table.Legacy))
	}
	sections := map[string]map[string]string{"tox": {"envlist": toxWords(table.List)}}
	if table.Base != nil {
		sections["testenv"] = toxSection(table.Base)
	}
	for name, settings := range table.Envs {
		sections["testenv:"+name] = toxSection(settings)
	}
	return sections
}

// withoutMargin takes the indentation of the first line off every line.
func withoutMargin(text string) string {
	text = strings.TrimLeft(text, "\r\n")
	margin := text[:len(text)-len(strings.TrimLeft(text, " \t"))]
	return strings.ReplaceAll("\n"+text, "\n"+margin, "\n")
}

func toxSection(settings map[string]any) map[string]string {
	section := map[string]string{}
	if dir, ok := settings["change_dir"]; ok {
		section["changedir"] = toxText(dir)
	}
	variables, _ := settings["set_env"].(map[string]any)
	for name, value := range variables {
		section["setenv"] += name + "=" + toxText(value) + "\n"
	}
	for _, key := range []string{"deps", "extras"} {
		entries, _ := settings[key].([]any)
		for _, entry := range entries {
			section[key] += toxText(entry) + "\n"
		}
	}
	commands, _ := settings["commands"].([]any)
	for _, command := range commands {
		section["commands"] += toxWords(command) + "\n"
	}
	return section
}

// toxDefault gives what stands for the arguments or for a variable that nobody gave.
func toxDefault(value any) any {
	replacement, _ := value.(map[string]any)
	switch {
	case replacement["replace"] == "posargs" && replacement["default"] == nil:
		return []any{}
	case replacement["replace"] == "posargs", replacement["replace"] == "env":
		return replacement["default"]
	}
	return value
}

func toxText(value any) string {
	if text, ok := toxDefault(value).(string); ok {
		return text
	}
	return unknownValue
}

// toxWords writes a list of arguments as a line.
func toxWords(value any) string {
	list, isList := toxDefault(value).([]any)
	if !isList {
		text := toxText(value)
		if strings.HasPrefix(text, "{posargs") {
			return text
		}
		return runner.Quote(text)
	}
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = toxWords(item)
	}
	return strings.Join(words, " ")
}
