package shell

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Conventions describes the files of shell scripts and task runners, and the lock files of the tools that have no ecosystem
// here.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:       []*source.Language{shellLanguage()},
		LockFiles:       "*.lock *.lockb *.lockfile packages.lock.json Package.resolved",
		Harness:         "Makefile makefile GNUmakefile *.mk [jJ]ustfile Taskfile.y*ml .shellcheckrc run[\\-_]test.sh test.sh check.sh lint.sh",
		HarnessPaths:    "script/test scripts/test bin/test",
		Setup:           "setup_suite.bash run.sh",
		HashCommented:   "*akefile *.mk",
		RunnerVariables: "BATS_TEST_* BATS_VERSION",
	}
}

func shellLanguage() *source.Language {
	return &source.Language{
		Extensions:     ".sh .bash .bats",
		Lex:            func(src string) []source.Token { return source.Lex(src, new(shellScanner).scan) },
		SpellOut:       func(u *source.Unit) []source.Token { return u.SpellOutLines(false) },
		Directives:     source.DirectivesStarting("shellcheck ", "bats ", "!/"),
		FunctionAt:     shellFunctionAt,
		Grammar:        source.Grammar{Commands: true, Conditions: source.BeforeColonOrThen, Interpolates: shellInterpolates},
		TestNames:      "*.bats test[\\-_]*.sh *[\\-_.]test.sh",
		TestsInFolders: "*",
		Tests:          shellTests,
		Imports:        shellFileNames,
		Covers:         shellCovers,
		Trick:          source.Inspection.NoticesByVariable,
	}
}

type shellScanner struct {
	heredoc string // the word that ends a here-document which starts on the next line
}

func (s *shellScanner) scan(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if s.heredoc != "" && c.StartsLine() {
		size := source.HeredocSize(rest, s.heredoc)
		s.heredoc = ""
		return source.Quoted, size
	}
	if after, ok := strings.CutPrefix(rest, "<<"); ok && c.Last.Text != "<" {
		after = strings.TrimLeft(after, `-'" `)
		if after != "" && !source.IsDigit(after[0]) {
			s.heredoc = after[:source.WordSize(after)]
		}
	}
	switch {
	case rest[0] == '#' && c.AfterSpace():
		return source.Comment, source.LineSize(rest)
	case rest[0] == '\'':
		return source.Quoted, source.SizeThrough(rest, 1, "'")
	case rest[0] == '"':
		return source.Quoted, source.DelimitedSize(rest, `"`, true)
	}
	return source.Punct, 0
}

func shellInterpolates(text string) bool {
	return text[0] == '"' && strings.Contains(text, "$") || source.HasPlaceholder(text)
}

func shellFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	switch {
	case !u.Is(name-1, "function"):
		return u.BareFunction(name)
	case u.Is(name+1, "{"):
		return source.Function{Name: name, Body: u.Inside(name + 1)}, true
	}
	return u.DeclaredFunction(name)
}

// shellTests finds the tests of Bats, and the functions that shUnit2 runs.
func shellTests(u *source.Unit) []source.TestDef {
	defs := batsTests(u)
	for _, m := range u.Methods() {
		if name := u.Text(m.Name); strings.HasPrefix(name, "test") {
			defs = append(defs, u.TestDef(name, source.Span{From: m.Name, To: u.End(m.Function)}, m.Name))
		}
	}
	return defs
}

func batsTests(u *source.Unit) []source.TestDef {
	var defs []source.TestDef
	for i := range u.Level(u.All()) {
		if u.Reads(i, "@ test") && u.Is(i+3, "{") {
			defs = append(defs, u.TestDef(source.Unquote(u.Text(i+2)), source.Span{From: i + 2, To: u.Skip(i + 3)}, i+2))
		}
	}
	return defs
}

// shellFileNames gives whatever may be the name of a file. It reads a script as words, since a path is many tokens.
func shellFileNames(u *source.Unit) []string {
	return strings.FieldsFunc(u.Gist(u.All()), func(r rune) bool { return r <= ' ' || strings.ContainsRune("/\"'`;&|()<>=:,{}", r) })
}

func shellCovers(test *source.Importer, codePath string) bool {
	file := path.Base(codePath)
	return test.NamedAfterFile(codePath) || test.Imports(func(word string) bool { return word == file })
}
