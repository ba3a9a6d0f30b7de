package blueprint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestExtendsMergesKeyByKey(t *testing.T) {
	dir := writeFiles(t, map[string]string{
		"base/a.md": "\uFEFF from the base's folder\r\n",
		"b.md":      "from the child's folder",
		"base/base.toml": "[agent]\nname = 'base'\nversion = '2'\nrequire_changes = true\n[tool_permissions]\nbash = 'deny'\n" +
			stage("a", "system_prompt_file = 'a.md'", "available_tools = ['read_file', 'search']", "max_revisits = 1", "transitions = { gone = {}, b.hint = 'on', c = {} }") +
			stage("gone") + stage("b", "system_prompt = 'inline'") + stage("c", "system_prompt_file = 'missing.md'") +
			"[context.regions]\nold = {}\nr = { kind = 'sliding_window', max_items = 3, max_tokens = 7, seed.files = ['x'] }",
		"child.toml": `
[agent]
extends = 'base\base.toml'
name = "child"
require_changes = false
[tool_permissions]
shell = "allow"
` + stage("new") + `
[stages]
gone = false
c.system_prompt = "now inline"
b.system_prompt_file = "b.md"
a = { available_tools = ["bash"], max_revisits = false, transitions.c = false }
[context.regions]
old = false
r = { kind = "pinned", seed.command = "ls" }
`})
	b, findings := Load(Disk, filepath.Join(dir, "child.toml"))
	if len(findings) > 0 {
		t.Fatal(findings)
	}
	var stages []string
	for _, s := range b.Stages {
		stages = append(stages, s.Name+": "+s.Prompt)
	}
	same(t, "stages", stages, []string{"a: from the base's folder", "b: from the child's folder", "c: now inline", "new: "})
	same(t, "labels", fmt.Sprintln(b.Name, b.Version, b.RequireChanges), "child 2 false\n")
	same(t, "permissions", b.Permissions, map[string]event.Permission{"bash": event.Allow})
	same(t, "tools", b.Stages[0].Tools, []string{"bash"})
	same(t, "revisits", b.Stages[0].MaxRevisits, nil)
	same(t, "edges", b.Stages[0].Edges, []*Edge{{Target: "b", Condition: Always, Hint: "on"}})
	same(t, "region", *b.Regions[0], Region{Name: "r", Kind: Pinned, MaxTokens: 7, Seed: &Seed{Command: "ls"}})
}

func TestExtendsABuiltin(t *testing.T) {
	base, _ := Load(Disk, "default")
	b := parseClean(t, "agent.extends = 'default'\nstages."+base.Entry+".max_iterations = 1234")
	base.Stage(base.Entry).MaxIterations = 1234
	same(t, "stages", b.Stages, base.Stages)
}

func TestExtendsFindingsNameTheRightFile(t *testing.T) {
	files := map[string]string{
		"base.toml":   "[agent]\n" + stage("a", "colour = 1"),
		"both.toml":   "agent.extends = 'base.toml'\nstages.a = { system_prompt = 'x', system_prompt_file = 'base.toml' }",
		"typo.toml":   "agent.extends = 'base.toml'\nstages.b = false",
		"broken.toml": "[agent]\nTitle\n",
		"child.toml":  "agent.extends = 'broken.toml'",
		"orphan.toml": "\nagent.extends = 'gone.toml'",
		"ping.toml":   "agent.extends = './pong.toml'",
		"pong.toml":   "agent.extends = 'ping.toml'",
	}
	for i := range 12 {
		files[fmt.Sprintf("n%d.toml", i)] = fmt.Sprintf("agent.extends = 'n%d.toml'", i+1)
	}
	t.Chdir(writeFiles(t, files))
	for name, want := range map[string]string{
		"both.toml":   "base.toml:6 unknown-key, both.toml:2 conflict",
		"typo.toml":   "base.toml:6 unknown-key, typo.toml:2 nothing-to-remove",
		"child.toml":  "broken.toml:2 syntax",
		"orphan.toml": "orphan.toml:2 unreadable",
		"ping.toml":   "pong.toml:1 extends-cycle",
		"n0.toml":     "n8.toml:1 extends-depth",
	} {
		_, findings := Load(Disk, name)
		var got []string
		for _, f := range findings {
			got = append(got, fmt.Sprintf("%s:%d %s", f.File, f.Line, f.Code))
		}
		same(t, name, strings.Join(got, ", "), want)
	}
}
