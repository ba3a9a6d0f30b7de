package javascript

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	scriptExtensions = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
	indexName        = "index"
	scriptTestNames  = "*.test.* *.spec.* *[\\-_]test.* *.e2e-spec.* *.cy.* *.test-d.* test.*"
	// scriptLoading matches the ways to load a module by a computed name, by a runner's helper or with a folder, and to start a program.
	scriptLoading = `\b(require|import)\s*\(\s*([^'"\s]|['"][^'"]*['"]\s*\+)|import\.meta\.glob|require\.context|\b(require|import)(Actual|Mock)\b|` +
		`\b(child_process|execa|cross-spawn|shelljs|tinyexec|worker_threads|createRequire|proxyquire|rewire|esmock|autoload|readdir(Sync)?|` +
		`puppeteer|playwright)\b|new Worker\(`
)

// Conventions describes the files of JavaScript and TypeScript projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:      []*source.Language{scriptLanguage()},
		VendorFolders:  "node_modules .yarn",
		FixtureFolders: "__snapshots__ __fixtures__ __mocks__ __image_snapshots__ tap-snapshots",
		TestFolders:    []source.TestFolder{{Named: "__tests__ __test__ cypress"}, {Under: ".", Named: "spec specs", ForFiles: "*.js *.[cm]js *.ts *.[cm]ts *.[jt]sx"}},
		Manifests:      []source.Manifest{{Names: "package.json", Splitter: packageJSONSplitter(), TestScript: testScript}},
		Dependencies:   "pnpm-workspace.yaml .nvmrc",
		LockFiles:      lockFileNames(),
		IndexNames:     indexName,
		Harness: "jest.config.* jest.*.config.* jest[.\\-]setup.* jest-preset.* " +
			"vitest.config.* vitest.*.config.* vitest[.\\-]setup.* vitest.workspace.* vite.config.* " +
			"setupTests.* setup-tests.* setupJest.* setup-jest.* test[.\\-]setup.* testSetup.* babel.config.* .babelrc .babelrc.* .swcrc .mocharc.* mocha.opts " +
			"karma.conf.* ava.config.* playwright.config.* cypress.config.* jasmine.json .taprc .nycrc* .c8rc* .npmrc node.config.json bunfig.toml " +
			".eslintrc .eslintrc.* .eslintignore eslint.config.* biome.json biome.jsonc .oxlintrc.json tsconfig.test.json tsconfig.spec.json",
		Helpers:         "_[a-zA-Z]*.*js _[a-zA-Z]*.*ts",
		DocsSettings:    "docusaurus.config.* sidebars.* astro.config.*",
		Setup:           "setup.[jt]s setup.[cm][jt]s setup.[jt]sx global[\\-.]setup.* globalSetup.* globalTeardown.*",
		Runners:         []string{"jest", "vitest", "mocha", "ava", "node --test", "npm test"},
		RunnerVariables: "JEST_WORKER_ID VITEST VITEST_WORKER_ID VITEST_POOL_ID NODE_TEST_CONTEXT",
	}
}

func scriptLanguage() *source.Language {
	return &source.Language{
		Extensions: scriptExtensions,
		Lex:        func(src string) []source.Token { return source.Lex(src, scanScript) },
		SpellOut:   spellOutBareReturns,
		Directives: scriptDirectives,
		FunctionAt: scriptFunctionAt,
		Grammar: source.Grammar{
			LinesEndStatements: true, EitherQuote: true, OptionalSemicolon: isOptionalSemicolon,
			Arrows: source.ArrowFunctions, Interpolates: source.HasPlaceholder,
		},
		TestNames:      scriptTestNames,
		TestsInFolders: "*",
		Tests:          func(u *source.Unit) []source.TestDef { return scriptTests(u, u.All(), nil, false) },
		Disabled:       source.BodyMatches(scriptDisabling),
		Imports:        scriptImports,
		Covers:         scriptCovers,
		LoadsUnseen:    source.BodyMatches(scriptLoading),
		Trick:          scriptTrick,
	}
}

func scriptImports(u *source.Unit) []string {
	var specifiers []string
	for i, t := range u.Tokens {
		if t.Kind == source.Quoted && (u.Is(i-1, "from import") || u.Is(i-2, "require import")) {
			specifiers = append(specifiers, source.Unquote(t.Text))
		}
	}
	return specifiers
}

func scriptCovers(test *source.Importer, codePath string) bool {
	module := source.ModuleOf(codePath, indexName)
	return test.NamedAfter(module) || test.Imports(func(specifier string) bool { return resolvesTo(specifier, test.Path, module) })
}

func resolvesTo(specifier, from, module string) bool {
	if source.OneOf(path.Ext(specifier), scriptExtensions) {
		specifier = strings.TrimSuffix(specifier, path.Ext(specifier))
	}
	specifier = strings.TrimSuffix(specifier, "/index")
	if strings.HasPrefix(specifier, ".") {
		return path.Join(path.Dir(from), specifier) == module
	}
	specifier = strings.TrimLeft(specifier, "@~#/")
	return strings.HasSuffix("/"+module, "/"+specifier)
}

func packageJSONSplitter() source.Splitter {
	return source.JSONFile{
		HarnessKeys:  "jest jest-junit mocha ava tap vitest jasmine babel nyc c8 eslintConfig eslintIgnore xo standard",
		CheckScripts: "test test[:_\\-]* *[:_\\-]test tests spec lint lint[:_\\-]* check check[:_\\-]* typecheck type-check build coverage ci",
		Calls: func(name, command string) []string {
			return append(source.CommandWords(strings.ReplaceAll(command, "npm:", "")), "pre"+name, "post"+name)
		},
	}
}

// testScript returns a package's test script with its spacing evened out. "npm init" writes a placeholder.
func testScript(manifest []byte) (script string, isPlaceholder bool) {
	var p struct{ Scripts map[string]string }
	_ = json.Unmarshal(manifest, &p) // a manifest that does not parse has no script
	script = strings.Join(strings.Fields(p.Scripts["test"]), " ")
	return script, script == "" || strings.Contains(script, "no test specified")
}
