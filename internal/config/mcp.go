package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
)

// MaxMCPServers bounds the programs that one run starts.
const MaxMCPServers = 32

// readMCP reads the [mcp.NAME] tables. They start programs outside the sandbox, so not even a trusted repository may give one.
func (f *fileReader) readMCP(v *tomldoc.Value) {
	if v != nil && v.File != f.paths.ConfigFile {
		f.Warn(v.Place, "user-only", "ignored, because MCP servers are never taken from a repository's file",
			"if you want them, put the tables in "+cmp.Or(f.paths.ConfigFile, "your own config.toml"))
		return
	}
	for i, entry := range f.Entries(v) {
		switch label := naming.MCPLabel(entry.Key); {
		case f.reportMisplaced(entry) || !f.Expect(entry, tomldoc.Table):
		case label != entry.Key:
			f.Error(entry.Place, "bad-name", fmt.Sprintf("a server's name starts with a letter, and has at most %d letters and digits with a single _ or - between them", naming.MaxMCPLabel),
				"call it "+label)
		case i == MaxMCPServers:
			f.Error(entry.Place, "too-many", fmt.Sprintf("there are more than %d MCP servers", MaxMCPServers), "remove those that you do not use")
		default:
			put(&f.settings.MCP, entry.Key, f.mcpServer(entry))
		}
	}
}

func (f *fileReader) mcpServer(v *tomldoc.Value) MCPServer {
	t := f.Fields(v)
	command := t.Get("command")
	address := t.Get("url")
	env := t.Get("env")
	headers := t.Get("headers")
	dir := t.Get("dir")
	s := MCPServer{Command: f.mcpCommand(command, t.Get("args")), Env: f.mcpEnv(env), Headers: f.headers(headers)}
	s.URL, _ = parsed(f, address, parseMCPURL)
	s.Timeout, _ = parsed(f, t.Get("timeout"), parseWait)
	s.StartTimeout, _ = parsed(f, t.Get("start_timeout"), parseWait)
	if dir != nil {
		s.Dir = expandHome(f.withVariables(dir), f.Getenv)
	}
	tools := t.Get("tools")
	for _, item := range f.List(tools) {
		s.Tools = append(s.Tools, f.Text(item))
	}
	for _, entry := range f.Entries(headers) {
		f.checkMCPValue(entry)
	}
	switch {
	case command == nil && address == nil:
		f.Error(v.Place, "missing-key", "an MCP server needs a program or an address", `add command = ["PROGRAM", "ARGUMENT"] or url = "https://HOST/mcp"`)
	case command != nil && address != nil:
		f.Error(address.Place, "conflict", "the server has both command and url", "keep one of them")
	case command != nil && headers != nil:
		f.Error(headers.Place, "conflict", "a program is sent no headers", "give it variables under env")
	case address != nil && cmp.Or(env, dir) != nil:
		f.Error(cmp.Or(env, dir).Place, "conflict", "a server at an address is not started by tenon, so this would be lost", "remove it; credentials go under headers")
	case tools.Is(tomldoc.Array) && len(tools.Items) == 0:
		f.Error(tools.Place, "bad-value", "the list is empty", "remove it to offer every tool, or deny "+v.Key+"__* under [tool_permissions] to offer none")
	}
	for _, unknown := range t.Unknown() {
		if namesSecret(unknown.Key) {
			f.reportMCPSecret(unknown)
		} else if !f.reportMisplaced(unknown) {
			f.Error(unknown.Place, "unknown-key", "an MCP server has no such key", tomldoc.Advice(unknown.Key, t.Known()))
		}
	}
	return s
}

// mcpCommand reads a server's command as a list of words. It also takes a program's name with args beside it, as other programs' settings have them.
func (f *fileReader) mcpCommand(command, args *tomldoc.Value) (words []string) {
	if command == nil {
		return nil
	}
	items := []*tomldoc.Value{command}
	if !command.Is(tomldoc.String) {
		items = f.List(command)
	} else if args == nil && strings.Contains(tomldoc.Trim(command.Text), " ") && !lookup.IsTaken(expandHome(command.Text, f.Getenv)) {
		f.Error(command.Place, "bad-value", "no shell reads the command, so it is not split at spaces", `write it as a list, such as ["npx", "-y", "PACKAGE"]`)
	}
	for _, item := range slices.Concat(items, f.List(args)) {
		words = append(words, expandHome(f.withVariables(item), f.Getenv))
	}
	if len(words) == 0 || words[0] == "" {
		f.Error(command.Place, "bad-value", "it names no program", `write it like ["npx", "-y", "PACKAGE"]`)
	}
	return words
}

func (f *fileReader) mcpEnv(v *tomldoc.Value) (env map[string]string) {
	for _, entry := range f.Entries(v) {
		if entry.Key == strings.ToLower(entry.Key) && f.reportMisplaced(entry) {
			continue
		}
		if entry.Key == "" || strings.ContainsAny(entry.Key, "= \x00") {
			f.Error(entry.Place, "bad-name", "not the name of an environment variable", "use letters, digits and _")
		}
		if text, ok := f.scalar(entry); ok {
			f.checkMCPValue(entry)
			put(&env, entry.Key, text)
		}
	}
	return env
}

func (f *fileReader) checkMCPValue(entry *tomldoc.Value) {
	if entry.Is(tomldoc.String) && literalSecret(entry.Key, f.withVariables(entry)) != "" {
		f.reportMCPSecret(entry)
	}
}

func (f *fileReader) reportMCPSecret(v *tomldoc.Value) {
	f.Error(v.Place, "literal-key", "a secret does not belong in a settings file",
		`put it in an environment variable, and name that under env or headers, as in Authorization = "Bearer ${MY_TOKEN}"`)
}

// withVariables returns a string, having checked the form of each ${NAME} in it.
func (f *fileReader) withVariables(v *tomldoc.Value) string {
	text := f.Text(v)
	if _, err := ExpandMCP(text, asTyped); err != nil {
		f.Error(v.Place, "bad-value", err.Error(), "")
	}
	return text
}

func parseMCPURL(text string) (string, error) {
	sample, err := ExpandMCP(text, func(string) (string, error) { return "1", nil })
	if err != nil {
		return "", err
	}
	if _, err := parseBaseURL(sample); err != nil {
		return "", errors.New(`not a web address; write it in full, such as "http://localhost:3001/mcp"`)
	}
	if u, _ := url.Parse(sample); u.User != nil {
		return "", errors.New(`the address holds a login; remove it, and add headers = { Authorization = "Basic ${MY_LOGIN}" }`)
	}
	return text, nil
}

// readMCPPermissions reads the entries of [tool_permissions] that name MCP tools. Each is judged against what
// earlier files give that tool by any pattern, so a repository cannot loosen SERVER__* one tool at a time.
func (f *fileReader) readMCPPermissions(entries []*tomldoc.Value) {
	earlier := maps.Clone(f.settings.Permissions)
	given := map[string]event.Permission{}
	for _, entry := range entries {
		key := naming.MCPKey(entry.Key)
		level := event.Permission(f.Choice(entry, "", string(event.Allow), string(event.Ask), string(event.Deny)))
		before := naming.PermissionIn(earlier, key)
		loosens := level != before && (level == event.Allow || level.Stricter(before) != level)
		switch {
		case !naming.MCPPatternIsValid(entry.Key):
			f.Error(entry.Place, "unknown-tool", "* stands only for a whole name, so the permission would be lost", `write SERVER__TOOL, "SERVER__*" or "*__*"`)
		case level == "" || !f.checkServerOf(entry, key):
		case !f.trusted && loosens:
			f.ignore(entry, "")
		default:
			given[key] = level.Stricter(given[key])
		}
	}
	for key, before := range earlier {
		if naming.IsMCPTool(key) {
			f.settings.Permissions[key] = before.Stricter(naming.PermissionIn(given, key))
		}
	}
	for key, level := range given {
		put(&f.settings.Permissions, key, level)
	}
}

// checkServerOf refuses a permission for what looks like a misspelt server. Any other may be one that an editor adds.
func (f *fileReader) checkServerOf(entry *tomldoc.Value, key string) bool {
	server, _, _ := strings.Cut(key, "__")
	names := slices.Sorted(maps.Keys(f.settings.MCP))
	if _, known := tomldoc.Match(server, names); known || server == "*" || entry.File != f.paths.ConfigFile {
		return true
	}
	near := tomldoc.Suggest(server, names)
	if near != "" {
		f.Error(entry.Place, "unknown-tool", "there is no such MCP server, so the permission would be lost", fmt.Sprintf("did you mean %q?", near))
	}
	return near == ""
}

// reportBareServer catches a server's name where its tools were meant.
func (f *fileReader) reportBareServer(entry *tomldoc.Value) bool {
	server, found := tomldoc.Match(entry.Key, slices.Collect(maps.Keys(f.settings.MCP)))
	found = found && !slices.Contains(f.Tools, tomldoc.Fold(entry.Key))
	if found {
		f.Error(entry.Place, "unknown-tool", "this is an MCP server and no tool, so the permission would be lost", fmt.Sprintf(`write "%s__*", with the quotes, for all its tools`, server))
	}
	return found
}
