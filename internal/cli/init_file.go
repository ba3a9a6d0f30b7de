package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
)

// settingsFile is a repository's tenon.toml, which need not exist yet. Its text has been loaded without a mistake.
type settingsFile struct{ config.RepoSource }

func (f settingsFile) parse() *tomldoc.Value { return new(tomldoc.Report).Parse(f.Path, f.Text) }

// missingCures returns, once each, the cures that the file does not have. Paths below the file's folder become relative to it,
// so that they work in another checkout too.
func (f settingsFile) missingCures(cures []prose.Cure) []prose.Cure {
	lacking := []prose.Cure{}
	document := f.parse()
	for _, cure := range cures {
		if inside, ok := paths.Below(filepath.Dir(f.Path), cure.Value); ok && isPathSetting(cure.Key) {
			cure.Value = filepath.ToSlash(inside)
		}
		if !containsText(document.Get(cure.Key), cure.Value) && !slices.Contains(lacking, cure) {
			lacking = append(lacking, cure)
		}
	}
	return lacking
}

func isPathSetting(key string) bool {
	return slices.ContainsFunc(config.Options(), func(o config.Option) bool { return o.Key == key && o.Path })
}

// containsText reports whether a value, which may be absent, is that text or a list with it.
func containsText(v *tomldoc.Value, text string) bool {
	if v == nil {
		return false
	}
	return v.Text == text || slices.ContainsFunc(v.Items, func(item *tomldoc.Value) bool { return item.Text == text })
}

// add puts each cure at the front of the file's list of that name, or else at the top, where it belongs to no table.
// It removes nothing that the user wrote.
func (f settingsFile) add(cures []prose.Cure) error {
	document := f.parse()
	lines := strings.SplitAfter(f.Text, "\n")
	var fresh []prose.Cure
	for _, cure := range cures {
		switch present := document.Get(cure.Key); {
		case present == nil:
			fresh = append(fresh, cure)
		case present.Is(tomldoc.Array):
			lines[present.Line-1] = prependToList(lines[present.Line-1], report.TOMLValue(cure))
		default:
			return fmt.Errorf("%s was left as it is, since line %d already sets %s; change that line yourself", f.Path, present.Line, cure.Key)
		}
	}
	text := report.SettingsText(fresh) + strings.Join(lines, "")
	onDisk, _ := os.ReadFile(f.Path) // there may be no file yet
	if strings.Contains(string(onDisk), "\r\n") {
		text = strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n").Replace(text)
	}
	return replaceFile(f.Path, text, 0o666)
}

// prependToList returns the line on which a TOML array opens, with an item put first in the array.
func prependToList(line, item string) string {
	key, rest, _ := strings.Cut(line, "[")
	switch following := strings.TrimSpace(rest); {
	case strings.HasPrefix(following, "]"):
	case following == "":
		item += ","
	default:
		item += ", "
	}
	return key + "[" + item + rest
}
