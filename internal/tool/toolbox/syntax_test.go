package toolbox

import (
	"os"
	"strings"
	"testing"
)

func TestAnEditThatBreaksTheSyntaxSaysSo(t *testing.T) {
	for _, program := range []string{"python3", "node", "ruby", "php"} {
		needProgram(t, program)
	}
	spills := t.TempDir()
	b := newFixture(t, nil, func(o *Options) { o.SpillDir = spills })
	b.put("sitecustomize.py", "open('ran', 'w')")
	for _, c := range []struct{ name, before, after, problem string }{
		{"a.go", "package a\n", "package a\n\nfunc f( {\n", "line 3: expected"},
		{"a.py", "x = 1\n", "open('ran', 'w')\nif x:\ny = 1\n", "line 3: expected an indented block"},
		{"a.js", "let a\n", "import b from 'b'\nlet a = (;\n", "line 2: Unexpected token ';'"},
		{"a.rb", "a = 1\n", "BEGIN { File.write('ran', '') }\na = )\n", "line 2: "},
		{"a.php", "<?php\n", "<?php\n$a = ;\n", "line 2: syntax error"},
		{"a.sh", "true\n", "true\nif true; then\n", "line 2: "},
		{"package.json", "{}", "{\n\"a\": 1,\n}", "line 3: "},
		{"tsconfig.json", "{}", "{ // note\n\"a\" 1}", "line 2: "},
		{"a.toml", "a = 1\n", "a = 1\nb = \n", "line 2: "},
		{"ci.yml", "a: 1\n", "a: ${{ b }}\n---\nc: [\n", "yaml"},
		{"pom.xml", "<a></a>", "<a>\n<b></a>", "line 2: "},

		{"a.go", "package {{.Name}}\n", "package {{.Other}}\n", ""},
		{"a.py", "print 'old'\n", "print 'older'\n", ""},
		{"a.py", "x = 1\n", "# coding: latin-1\nreturn '\\d'\n", ""},
		{"app/tsconfig.base.json", "{}", "{ // note\n\"a\": 1,}", ""},
		{".vscode/settings.json", "{}", "{ /* note */ }", ""},
		{"own.json", "{ // note\n}", "{ // note\n\"a\": 1,}", ""},
		{"chart.yaml", "a: 1\n", "{{- if .A }}\na: 1\n{{- end }}\n", ""},
		{"stack.yaml", "a: 1\n", "a: !Ref b\n---\nc: &d 1\ne: *d\n", ""},
		{"a.js", "let a\n", "let a = <b />\n", ""},
		{"a.js", "let a\n", "with (a) { return }\n", ""},
		{"a.js", "let a\n", "export const a = await b()\n", ""},
		{"a.txt", "{}", "{", ""},
	} {
		b.put(c.name, c.before)
		out := b.edit(c.name, c.before, c.after).ok(c.problem)
		if strings.Contains(out.Text, "no longer parses") != (c.problem != "") {
			t.Errorf("%s as %q: %s", c.name, c.after, out.Text)
		}
		b.contains(c.name, c.after)
	}
	left, _ := os.ReadDir(spills)
	if _, err := os.Stat(b.path("ran")); err == nil || len(left) > 0 {
		t.Errorf("the check ran the project's code, or left %v", left)
	}

	b.write("b.json", "{}\n").is("Created b.json (1 line).")
	b.patch("*** Update File: b.json", "-{}", "+{", "*** Update File: b.json", " {", "+}").is("Edited b.json.\nEdited b.json.")
	b.patch("*** Update File: b.json", "*** Move to: c.json", "-}").ok("c.json is saved, but no longer parses")
	b.write("c.json", "{}").is("Replaced c.json (1 line).")
	b.write("c.json", "{").ok("no longer parses")
}
