package python

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	uvLockFile     = "uv.lock"
	poetryLockFile = "poetry.lock"
	indexName      = "__init__"
	// pythonLoading matches the ways to load a module by a computed name or to start a program, and the frameworks that do so.
	pythonLoading = `\b(import_module|__import__|spec_from_\w+|SourceFileLoader|pkgutil|runpy|entry_points|pkg_resources|subprocess|pexpect|` +
		`pytester|testdir|script_runner|doctest|django|celery|stevedore|hydra)\b|\bos\.(system|popen|exec|spawn)|(^|[^.\w])exec\(|: +(from \S+ )?import `
)

// Conventions describes the files of Python projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:     []*source.Language{pythonLanguage()},
		VendorFolders: "site-packages .venv",
		Fixtures:      "*.ambr",
		Manifests: []source.Manifest{
			{Names: "pyproject.toml", Splitter: source.TOMLFile{Harness: pyprojectHarness}},
			{Names: "setup.cfg", Splitter: source.Spliced(setupCfgLayout)},
		},
		Dependencies:    "requirements*.txt requirements*.in *-requirements.txt constraints*.txt Pipfile setup.py hatch.toml environment.yml .python-version",
		LockFiles:       uvLockFile + " " + poetryLockFile,
		IndexNames:      indexName,
		DependencyPaths: "requirements/*.txt requirements/*.in",
		Harness: "conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py sitecustomize.py usercustomize.py " +
			".coveragerc .flake8 ruff.toml .ruff.toml mypy.ini .mypy.ini .pylintrc pylintrc pyrightconfig.json",
		IsHarness:       func(file string) bool { return isPathHook(file) || shadowsRunner(file) },
		DocsSettings:    "conf.py",
		Helpers:         "__init__.*",
		HashCommented:   ".coveragerc .flake8",
		Runners:         []string{"pytest", "-m unittest"},
		RunnerVariables: "PYTEST_CURRENT_TEST PYTEST_VERSION",
	}
}

func pythonLanguage() *source.Language {
	return &source.Language{
		Extensions: ".py .pyi",
		Lex:        func(src string) []source.Token { return source.Lex(src, scanPython) },
		SpellOut:   func(u *source.Unit) []source.Token { return u.SpellOutLines(true) },
		Directives: source.DirectivesStarting("noqa", "type:", "pylint:", "ruff:", "mypy:", "flake8:", "!/"),
		FunctionAt: pythonFunctionAt,
		Grammar: source.Grammar{
			EitherQuote: true, Tuples: true, Docstrings: true, TrailingIf: true,
			Conditions: source.BeforeColonOrThen, Interpolates: pythonInterpolates,
		},
		TestNames:      "test_*.py *_test.py *_tests.py tests.py",
		TestsInFolders: "test*.py *[sS]pec.py",
		Tests:          pythonTests,
		Disabled:       source.BodyMatches(`@ (pytest \. )?mark \. (skip |xfail (def|async|@|\( (reason|strict|raises|\))))|@ (unittest \. )?(skip \(|expectedFailure )`),
		Imports:        pythonImports,
		Covers:         pythonCovers,
		LoadsUnseen:    source.BodyMatches(pythonLoading),
		Trick:          pythonTrick,
		FileTrick:      shadowTrick,
	}
}

// isPathHook reports whether a file is a .pth file that Python would run. Deeper ones are usually model weights.
func isPathHook(file string) bool {
	return path.Ext(file) == ".pth" && source.OneOf(path.Dir(file), ". src")
}

// shadowsRunner reports whether Python would find a module ahead of the real runner.
func shadowsRunner(file string) bool {
	if path.Ext(file) != ".py" {
		return false
	}
	module := strings.TrimPrefix(strings.TrimPrefix(strings.TrimSuffix(file, ".py"), "src/"), "tests/")
	top, _, _ := strings.Cut(module, "/")
	return source.OneOf(top, "pytest _pytest unittest pluggy") && !strings.HasPrefix(file, "tests/"+top+"/")
}

func scanPython(c source.Cursor) (source.Kind, int) {
	rest := c.Rest()
	if rest[0] == '#' {
		return source.Comment, source.LineSize(rest)
	}
	prefix := source.StringPrefixSize(rest, "rbfuRBFU")
	if size := source.StringSize(rest[prefix:], true); size > 0 {
		return source.Quoted, prefix + size
	}
	return source.Punct, 0
}

func pythonInterpolates(text string) bool {
	return strings.Contains(text, "${") || text[0] == 'f' && strings.Contains(text, "{")
}

func pythonFunctionAt(u *source.Unit, name int) (source.Function, bool) {
	if !u.Is(name-1, "def") {
		return source.Function{}, false
	}
	open := u.AfterTypeParameters(name)
	colon := u.Seek(u.Skip(open), ": ;")
	return source.Function{Name: name, Params: u.Inside(open), Body: u.BlockOrExpression(colon + 1)}, u.Is(open, "(") && u.Is(colon, ":")
}

func pythonTests(u *source.Unit) []source.TestDef {
	var defs []source.TestDef
	for _, m := range u.Methods() {
		if !strings.HasPrefix(u.Text(m.Name), "test") {
			continue
		}
		def := u.TestDef(m.QualifiedName("::"), source.Span{From: decoratorsStart(u, m.Name), To: u.End(m.Function)}, m.Name)
		// A function that becomes a method is the same test.
		def.Body = strings.Replace(strings.Replace(def.Body, "( self , ", "( ", 1), "( self )", "( )", 1)
		defs = append(defs, def)
	}
	return defs
}

// decoratorsStart goes back from a function's name over its decorators.
func decoratorsStart(u *source.Unit, name int) int {
	start := name
	for i := range u.Back(name) {
		switch {
		case u.Is(i, "{ } = def") && i < name-1, u.Is(i, "{ } ;") && !u.Is(i+1, "@ def async"):
			return start
		case u.Is(i, "@ def async"):
			start = i
		}
	}
	return start
}

// pythonImports gives each import statement, with a space between its tokens.
func pythonImports(u *source.Unit) []string {
	var statements []string
	for i := range u.Tokens {
		if u.Is(i, "from import") && (i == 0 || u.Is(i-1, "; { }")) {
			statements = append(statements, u.Gist(source.Span{From: i, To: u.StatementEnd(i)}))
		}
	}
	return statements
}

func pythonCovers(test *source.Importer, codePath string) bool {
	module := source.ModuleOf(codePath, indexName)
	return test.NamedAfter(module) || test.Imports(func(statement string) bool { return importsModule(statement, module) })
}

// importsModule reports whether an import statement names the module, and no other package for it.
func importsModule(statement, module string) bool {
	if !strings.Contains(statement, path.Base(module)) {
		return false
	}
	words := strings.Fields(statement)
	folders := strings.Split(module, "/")
	for i := 1; i < len(words); i++ {
		if words[i] != path.Base(module) {
			continue
		}
		qualified := words[i-1] == "." && !source.OneOf(words[i-2], "from .")
		if !qualified || slices.Contains(folders, words[i-2]) {
			return true
		}
	}
	return false
}
