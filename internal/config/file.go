package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// fileReader applies one settings file.
type fileReader struct {
	*loader
	// trusted is set for the user's file, and for a repository's that the user has trusted. Any other may only tighten.
	trusted bool
}

func (f *fileReader) read(root *tomldoc.Value) {
	t := f.Fields(root)
	for _, o := range f.options {
		f.readOption(o, t.Get(o.Key))
	}
	f.readSecurity(t.Get("security"), root.Get("no_seed_commands") != nil)
	f.readMCP(t.Get("mcp"))
	f.readPermissions(t.Get("tool_permissions"))
	f.readUserOnly(t.Get("providers"), f.readProviders)
	f.readUserOnly(t.Get("prices"), f.readPrices)
	f.finish(t)
}

func (f *fileReader) readOption(o Option, v *tomldoc.Value) {
	text, ok := f.optionText(o, v)
	if !ok {
		return
	}
	after := f.settings
	switch {
	case !f.set(&after, o, v.Place, text):
		return
	case !f.trusted && !o.repoMay(&f.settings, &after):
		f.ignore(v, ", or pass --"+o.Flag())
		return
	case o.Key == "blueprint" && !tomldoc.IsBare(after.Blueprint):
		after.Blueprint = f.besideFile(v, after.Blueprint)
	}
	f.settings = after
}

// optionText returns a value as it would be in Sources.Flags.
func (f *fileReader) optionText(o Option, v *tomldoc.Value) (string, bool) {
	if o.command && v != nil && !v.Is(tomldoc.String) {
		f.Error(v.Place, "wrong-type", fmt.Sprintf("must be a command in quotes, not %s", v.Kind),
			`join several with &&; to have none detected, give one that does nothing, such as "exit 0"`)
		return "", false
	}
	items := []*tomldoc.Value{v}
	if o.List && v.Is(tomldoc.Array) {
		items = v.Items
	}
	var lines []string
	for _, item := range items {
		text, ok := f.itemText(o, item)
		if !ok {
			return "", false
		}
		lines = append(lines, text)
	}
	return strings.Join(lines, "\n"), true
}

func (f *fileReader) itemText(o Option, v *tomldoc.Value) (string, bool) {
	text, ok := f.scalar(v)
	if ok && (o.Path || o.Key == "keep_ignored") {
		text = f.FilePath(v)
	}
	if ok && o.Path && strings.IndexAny(text, "$%") == 0 {
		f.Error(v.Place, "bad-value", "variables are not expanded in a path", "write it out, or start it with ~/ for your home")
		return "", false
	}
	if ok && o.Path {
		text = eachPath(text, func(path string) string { return f.besideFile(v, path) })
	}
	return text, ok
}

// besideFile makes a path absolute from the folder of the file that gives it.
func (f *fileReader) besideFile(v *tomldoc.Value, path string) string {
	path = expandHome(path, f.Getenv)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(v.File), path)
}

// scalar returns a single value as it would be typed after a flag.
func (f *fileReader) scalar(v *tomldoc.Value) (string, bool) {
	switch {
	case v == nil:
		return "", false
	case v.Is(tomldoc.Array) || v.Is(tomldoc.Table):
		f.Error(v.Place, "wrong-type", fmt.Sprintf("must be a single value, not %s", v.Kind), "write it as key = value")
		return "", false
	case v.Is(tomldoc.Integer):
		if n, err := strconv.ParseInt(v.Text, 0, 64); err == nil {
			return strconv.FormatInt(n, 10), true
		}
	case v.Is(tomldoc.Float):
		return strings.ReplaceAll(v.Text, "_", ""), true
	}
	return v.Text, true
}

// parsed reads a single value with one of the option parsers. It returns the zero value if v is absent or wrong.
func parsed[T any](f *fileReader, v *tomldoc.Value, parse func(string) (T, error)) (value T, ok bool) {
	text, ok := f.scalar(v)
	if !ok {
		return value, false
	}
	value, err := parse(tomldoc.Trim(text))
	if err != nil {
		f.Error(v.Place, "bad-value", err.Error(), "")
	}
	return value, err == nil
}

// readUserOnly reads a table that only the user may give. A repository's is
// only searched for what should not be in it: a secret, or a limit that was meant for the top of the file.
func (f *fileReader) readUserOnly(v *tomldoc.Value, read func(*tomldoc.Value)) {
	if v == nil || f.trusted {
		read(v)
		return
	}
	f.ignore(v, "")
	for _, table := range v.Items {
		for _, entry := range table.Items {
			_, belongsHere := tomldoc.Match(entry.Key, []string{"base_url", "api_key_env", "idle_timeout"})
			if !belongsHere && !f.reportSecret(entry) {
				f.reportMisplaced(entry)
			}
		}
	}
}

// ignore warns that a value of an untrusted file was not applied. orFlag ends the advice, if a flag could give the value.
func (f *fileReader) ignore(v *tomldoc.Value, orFlag string) {
	f.loosened = append(f.loosened, loosenings(v)...)
	f.Warn(v.Place, "loosens", "ignored, because a repository's file may only tighten your settings until you trust it",
		"read the file and run `tenon trust`, or put the setting in "+cmp.Or(f.paths.ConfigFile, "your own config.toml")+orFlag)
}

// readSecurity reads the other spelling of no_seed_commands. Where one file has both and they disagree, off wins.
func (f *fileReader) readSecurity(v *tomldoc.Value, hasBoth bool) {
	t := f.Fields(v)
	entry := t.Get("allow_seed_commands")
	switch allow, ok := parsed(f, entry, parseSwitch); {
	case !ok:
	case !allow:
		f.settings.AllowSeedCommands = false
	case !f.trusted && !f.settings.AllowSeedCommands:
		f.ignore(entry, "")
	case !hasBoth:
		f.settings.AllowSeedCommands = true
	}
	f.finish(t)
}

// readPermissions reads [tool_permissions]. The stricter entry wins where one file gives a tool under two names.
func (f *fileReader) readPermissions(v *tomldoc.Value) {
	given := map[string]event.Permission{}
	var ofServers []*tomldoc.Value
	for _, entry := range f.Entries(v) {
		if naming.IsMCPTool(entry.Key) {
			ofServers = append(ofServers, entry)
			continue
		}
		name, ok := f.toolName(entry)
		if !ok {
			continue
		}
		level := event.Permission(f.Choice(entry, "", string(event.Allow), string(event.Ask), string(event.Deny)))
		before := f.settings.Permissions[name]
		switch {
		case level == "":
		case level == before:
			given[name] = level
		// Allow loosens even where the user said nothing, since bash and writes would otherwise ask.
		case !f.trusted && (level == event.Allow || level.Stricter(before) != level):
			f.ignore(entry, "")
		default:
			given[name] = level.Stricter(given[name])
			put(&f.settings.Permissions, name, given[name])
		}
	}
	f.readMCPPermissions(ofServers)
}

func (f *fileReader) toolName(entry *tomldoc.Value) (string, bool) {
	name := tomldoc.Fold(entry.Key)
	if name == "shell" {
		name = "bash"
	}
	switch {
	case f.reportMisplaced(entry), f.reportBareServer(entry):
		return "", false
	case len(f.Tools) == 0 || slices.Contains(f.Tools, name):
		return name, true
	}
	if near := tomldoc.Suggest(name, append(slices.Clone(f.Tools), "shell")); near != "" {
		f.Error(entry.Place, "unknown-tool", "there is no such tool, so the permission would be lost", fmt.Sprintf("did you mean %q?", near))
	} else {
		f.Warn(entry.Place, "unknown-tool", "there is no such tool", tomldoc.Advice(name, f.Tools))
	}
	return "", false
}

func put[V any](m *map[string]V, key string, value V) {
	if *m == nil {
		*m = map[string]V{}
	}
	(*m)[key] = value
}
