package golang

import (
	"go/scanner"
	gotoken "go/token"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	dependencyFiles = "go.mod go.work"
	moduleLockFile  = "go.sum"
	lockFiles       = moduleLockFile + " go.work.sum"
)

// Conventions describes the files of Go projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:         []*source.Language{goLanguage()},
		Dependencies:      dependencyFiles,
		LockFiles:         lockFiles,
		ToolEdited:        "go.mod",
		BenchmarkPrefixes: []string{"Benchmark"},
		BuildConditions:   []string{"//go:build "},
		Harness:           ".golangci.* staticcheck.conf",
		HashCommented:     ".golangci.y*ml",
		Runners:           []string{"go test"},
	}
}

func goLanguage() *source.Language {
	return &source.Language{
		Extensions:     ".go",
		Lex:            lexGo,
		Directives:     goDirectives,
		FunctionAt:     goFunctionAt,
		Grammar:        source.Grammar{OptionalSemicolon: endsGoList, TypeAfterName: true, Conditions: source.BeforeBrace},
		TestNames:      "*_test.go",
		TestsAmongData: true,
		NeverHarness:   true,
		Inline:         &source.Inline{In: source.Test, Splitter: goTestFile{}, Role: goTestRole},
		Tests:          goTests,
		Find:           findGoTest,
		Disabled:       source.BodyMatches(`^\( \w+ \* testing \. T \) \{ \w+ \. Skip(f|Now)? `),
		Imports:        goImports,
		Covers:         goCovers,
		Trick:          goTrick,
		ServesTests:    mentionsTestingType,
	}
}

func lexGo(src string) []source.Token {
	file := gotoken.NewFileSet().AddFile("", -1, len(src))
	var s scanner.Scanner
	s.Init(file, []byte(src), nil, scanner.ScanComments)
	var tokens []source.Token
	for {
		pos, tok, text := s.Scan()
		t := source.Token{Text: text, Start: file.Offset(pos), Line: file.PositionFor(pos, false).Line}
		t.End = min(t.Start+len(text), len(src))
		switch {
		case tok == gotoken.EOF:
			return tokens
		case tok == gotoken.COMMENT:
			t.Kind = source.Comment
		case tok == gotoken.STRING || tok == gotoken.CHAR:
			t.Kind = source.Quoted
		case tok == gotoken.IDENT || tok.IsKeyword():
			t.Kind = source.Word
		case tok.IsLiteral():
			t.Kind = source.Number
		case text == "\n":
			t.Text = ";"
			t.End = t.Start
		case tok.IsOperator():
			t.Text = tok.String()
			t.End = t.Start + len(t.Text)
		}
		tokens = append(tokens, t)
	}
}

// endsGoList reports whether the semicolon at i is the last of a block, a list or the file.
func endsGoList(u *source.Unit, i int) bool { return u.Is(i+1, ") }") || i+1 == len(u.Tokens) }

// goDirectives keeps build constraints, lint waivers, the expected output of examples, and all of a file that uses cgo.
func goDirectives(u *source.Unit, comments []source.Token) []source.Token {
	if len(comments) == 0 || strings.Contains(u.Src, `import "C"`) {
		return comments
	}
	var kept []source.Token
	outputLine := -1 // the last line so far of an example's expected output
	for _, c := range comments {
		text := source.CommentText(c)
		if c.Line == outputLine+1 || source.HasAnyPrefix(strings.ToLower(text), "output:", "unordered output:") {
			outputLine = c.Line
		}
		if c.Line == outputLine || source.HasAnyPrefix(text, "go:", "+build", "export ", "nolint", "lint:") {
			kept = append(kept, c)
		}
	}
	return kept
}

func goFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	isMethod := u.Is(name-1, ")") && u.Is(u.Partner[name-1]-1, "func") && u.Parent[name] < 0
	if !u.Is(name-1, "func") && !isMethod || u.Is(name, "func") {
		return source.Function{}, false
	}
	open := u.AfterTypeParameters(name)
	if !u.Is(open, "(") {
		return source.Function{}, false
	}
	start := u.Seek(u.Skip(open), "{ ; =")
	for u.Is(start-1, "interface struct") {
		start = u.Seek(u.Skip(start), "{ ; =")
	}
	return source.Function{Name: name, Params: u.Inside(open), Body: u.Inside(start)}, u.Is(start, "{")
}

func goImports(u *source.Unit) []string {
	var paths []string
	for i, t := range u.Tokens {
		if t.Kind == source.Quoted && (u.Is(i-1, "import") || u.Is(i-2, "import") || u.Is(u.Parent[i]-1, "import")) {
			paths = append(paths, source.Unquote(t.Text))
		}
	}
	return paths
}

func goCovers(test *source.Importer, codePath string) bool {
	folder := path.Dir(codePath)
	return path.Dir(test.Path) == folder || test.Imports(func(imported string) bool { return strings.HasSuffix(imported, "/"+folder) })
}
