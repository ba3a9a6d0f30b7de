package rust

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	lockFile  = "Cargo.lock"
	indexName = "mod"
)

// Conventions describes the files of Rust projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:   []*source.Language{rustLanguage()},
		TestFolders: []source.TestFolder{{Named: "benches", ForFiles: "*.rs"}},
		Manifests: []source.Manifest{{Names: "Cargo.toml", Splitter: source.TOMLFile{
			// Cargo refuses a target whose file is missing, so these travel with the tests.
			Tests:   "test bench",
			Harness: "lib.test lib.doctest lib.harness package.autotests profile.test lints workspace.lints workspace.default-members",
		}}},
		Dependencies:    "rust-toolchain rust-toolchain.toml",
		LockFiles:       lockFile,
		IndexNames:      indexName,
		BuildConditions: []string{"#![cfg("},
		Harness:         "clippy.toml .clippy.toml nextest.toml",
		HarnessPaths:    ".cargo/config .cargo/config.toml",
		Helpers:         "mod.rs",
		Runners:         []string{"cargo test"},
		RunnerVariables: "NEXTEST",
	}
}

func rustLanguage() *source.Language {
	return &source.Language{
		Extensions: ".rs",
		Lex:        func(src string) []source.Token { return source.Lex(src, scanRust) },
		FunctionAt: rustFunctionAt,
		Grammar: source.Grammar{
			Tuples: true, LastValueReturns: true, DottedRanges: true,
			Conditions: source.BeforeBrace, Arrows: source.ArmsEndAtComma, Interpolates: source.HasPlaceholder,
		},
		TestNames:      "tests.rs *_test.rs *_tests.rs",
		TestsInFolders: "*",
		NeverHarness:   true,
		Inline:         &source.Inline{In: source.Code, Splitter: source.Spliced(rustLayout), Role: rustRole, Separate: separateRustTests},
		Tests:          rustTests,
		Find:           findRustTest,
		Disabled:       source.BodyMatches(`# \[ ignore \]`),
		Imports:        rustPathSegments,
		Covers:         rustCovers,
		Trick:          rustTrick,
	}
}

func scanRust(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if size := source.SlashCommentSize(rest, true); size > 0 {
		return source.Comment, size
	}
	prefix := source.StringPrefixSize(rest, "rbc")
	switch body := rest[prefix:]; {
	case strings.HasSuffix(rest[:prefix], "r"):
		return source.Quoted, rawRustSize(rest, prefix)
	case strings.HasPrefix(body, `"`), strings.HasPrefix(body, "'") && !isLifetime(body):
		return source.Quoted, prefix + source.DelimitedSize(body, body[:1], true)
	}
	return source.Punct, 0
}

func isLifetime(s string) bool {
	size := source.WordSize(s[1:])
	return size > 0 && !strings.HasPrefix(s[1+size:], "'")
}

func rawRustSize(s string, prefix int) int {
	quote := len(s) - len(strings.TrimLeft(s[prefix:], "#"))
	if !strings.HasPrefix(s[quote:], `"`) {
		return 0
	}
	return source.SizeThrough(s, quote+1, `"`+s[prefix:quote])
}

func rustFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	if !u.Is(name-1, "fn") {
		return source.Function{}, false
	}
	open := u.AfterTypeParameters(name)
	start := u.Seek(u.Skip(open), "{ ;")
	return source.Function{Name: name, Params: u.Inside(open), Body: u.Inside(start)}, u.Is(open, "(") && u.Is(start, "{")
}

// rustPathSegments gives the words that are part of a path such as shop::cart::total.
func rustPathSegments(u *source.Unit) []string {
	var segments []string
	for i, t := range u.Tokens {
		if u.Is(i-1, "::") || u.Is(i+1, "::") || u.Is(u.Parent[i]-1, "::") {
			segments = append(segments, t.Text)
		}
	}
	return segments
}

func rustCovers(test *source.Importer, codePath string) bool {
	module := source.ModuleOf(codePath, indexName)
	name := path.Base(module)
	switch {
	case test.NamedAfter(module):
		return true
	case source.OneOf(name, "lib main"):
		return path.Dir(test.Path) == path.Join(path.Dir(path.Dir(codePath)), "tests")
	}
	return test.Imports(func(segment string) bool { return segment == name })
}
