package cmake

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Conventions describes the files of C and C++ projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:       []*source.Language{cLanguage(), cmakeLanguage()},
		VendorFolders:   "third-party thirdparty 3rdparty _deps",
		TestFolders:     []source.TestFolder{{Named: "unittest unittests testsuite", ForFiles: "*.c *.cc *.cpp *.cxx *.h *.hpp CMakeLists.txt *.cmake"}},
		Manifests:       []source.Manifest{{Names: "CMakeLists.txt *.cmake", Splitter: cmakeSplitter{}, BuildsTests: true}},
		Dependencies:    "vcpkg.json vcpkg-configuration.json conanfile.txt conanfile.py",
		Harness:         "CMakePresets.json CTestConfig.cmake CTestCustom.cmake CTestCustom.cmake.in .clang-tidy",
		Fixtures:        "testutil.[ch]* testharness.[ch]* test[_\\-]util.[ch]* test[_\\-]utils.[ch]* *test[_\\-]helper.[ch]* *test[_\\-]helpers.[ch]*",
		ProgramMarks:    []string{"int main("},
		Runners:         []string{"ctest"},
		RunnerVariables: "GTEST_OUTPUT GTEST_FILTER CTEST_INTERACTIVE_DEBUG_MODE",
	}
}

// cTestNames take in xmltest.cpp, and leave out words such as "latest" and "shortest" by the letter before "test".
const cTestNames = "*[_\\-.]test.c* *tests.c* *unittest.c* *selftest.c* *[bcdgklmpvwxyz0-9]test.c* test[_\\-]*.c* test.c* *[a-z]Test.c* *[a-z]Tests.c*"

func cLanguage() *source.Language {
	return &source.Language{
		Extensions:     ".c .cc .cpp .cxx .h .hh .hpp .hxx .inl .ipp",
		Lex:            func(src string) []source.Token { return source.Lex(src, scanC) },
		SpellOut:       spellOutPreprocessorLines,
		Directives:     source.DirectivesStarting("NOLINT", "cppcheck-suppress", "IWYU pragma"),
		FunctionAt:     cFunctionAt,
		TestNames:      cTestNames,
		TestsInFolders: "*.c*",
		Tests:          cTests,
		Find:           findCTest,
		Disabled:       source.BodyMatches(cDisabling),
		Imports:        cIncludes,
		Covers:         cCovers,
		Trick:          cTrick,
	}
}

func scanC(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if size := source.SlashCommentSize(rest, false); size > 0 {
		return source.Comment, size
	}
	switch {
	case rest[0] == '#' && (c.StartsLine() || c.Last.End == 0):
		name := strings.TrimLeft(rest[1:], " \t")
		return source.Word, len(rest) - len(name) + source.WordSize(name)
	case rest[0] == '<' && isDirective(c.Last, "include"):
		return source.Quoted, source.SizeThrough(rest[:source.LineSize(rest)], 1, ">")
	case rest[0] == '\'' && c.Last.Kind == source.Number && c.Gap == "":
		return source.Number, 1 + source.WordSize(rest[1:]) // digits after a separator, as in 1'000
	}
	prefix := source.WordSize(rest)
	if source.OneOf(rest[:prefix], "R LR uR UR u8R") && strings.HasPrefix(rest[prefix:], `"`) {
		delimiter, _, _ := strings.Cut(rest[prefix+1:min(len(rest), prefix+18)], "(")
		return source.Quoted, source.SizeThrough(rest, prefix+1, ")"+delimiter+`"`)
	}
	return source.Quoted, source.StringSize(rest, false)
}

// isDirective reports whether a token opens a line of the preprocessor with one of the names.
func isDirective(t source.Token, names string) bool {
	return t.Kind == source.Word && t.Text[0] == '#' && source.OneOf(strings.TrimLeft(t.Text, "# \t"), names)
}

// spellOutPreprocessorLines ends each line of the preprocessor with a semicolon.
func spellOutPreprocessorLines(u *source.Unit) []source.Token {
	out := make([]source.Token, 0, len(u.Tokens))
	inDirective := false
	for i, t := range u.Tokens {
		if t.Kind == source.Word && t.Text[0] == '#' {
			t.Text = "#" + strings.TrimLeft(t.Text, "# \t")
			inDirective = true
		}
		out = append(out, t)
		if inDirective && (i+1 == len(u.Tokens) || breaksLine(u.Src[t.End:u.At(i+1).Start])) {
			out = append(out, t.Implying(";"))
			inDirective = false
		}
	}
	return out
}

func breaksLine(gap string) bool {
	return strings.Count(gap, "\n") > strings.Count(gap, "\\\n")+strings.Count(gap, "\\\r\n")
}

func cFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	if !u.Is(name+1, "(") || u.Is(name, "if for while switch catch return sizeof constexpr noexcept decltype") || u.Is(name-1, ". , new") {
		return source.Function{}, false
	}
	start := u.Skip(name + 1)
	if u.Is(start, "const noexcept override final volatile ->") {
		start = u.Seek(start, "{ ; = ,")
	}
	return source.Function{Name: name, Params: u.Inside(name + 1), Body: u.Inside(start)}, u.Is(start, "{")
}

// cIncludes gives the names, without folders and endings, of the files that are included.
func cIncludes(u *source.Unit) []string {
	var names []string
	for i, t := range u.Tokens {
		if t.Kind == source.Quoted && u.Is(i-1, "#include") {
			names = append(names, path.Base(source.ModuleOf(strings.Trim(t.Text, `"<>`), "")))
		}
	}
	return names
}

// cCovers takes a header to stand for the source file of the same name.
func cCovers(test *source.Importer, codePath string) bool {
	name := path.Base(source.ModuleOf(codePath, ""))
	return test.NamedAfter(name) || test.Imports(func(included string) bool { return included == name })
}
