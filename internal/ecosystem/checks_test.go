package ecosystem_test

import (
	"fmt"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func testScript(script string) string { return fmt.Sprintf(`{"scripts": {"test": %q}}`, script) }

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		files runnertest.Files
		want  []string
	}{
		"nothing": {runnertest.Files{"README.md": "", "package.json": testScript(`echo "Error: no test specified" && exit 1`)}, nil},
		"Go modules": {runnertest.Files{
			"go.work": "use (\n\t. // top\n\t./api\n)\n", "go.mod": "module m", "a_test.go": "", "api/go.mod": "module m", "api/a.go": "",
			"tools/go.mod": "module m", "tools/a_test.go": "", "testdata/m/go.mod": "module m", "testdata/m/a_test.go": "", "Makefile": "test:\n\tgo test ./...\n",
		}, []string{"test/go in .: go test ./...", "test/go in tools: GOWORK=off go test ./...", "build/ in api: go build -o /dev/null ./..."}},
		"several languages": {runnertest.Files{
			"api/pyproject.toml": "[tool.ruff]\n", "api/tests/test_a.py": "def test_a(): pass", "test_top.py": "import pytest",
			"web/package.json": testScript("vitest"), "vendor/x/package.json": testScript("jest"), "sh/Makefile": "check:\n\t./t.sh\n", "sh/t.sh": "",
		}, []string{"test/pytest in .: pytest --ignore=api --ignore=vendor", "test/pytest in api: pytest", "test/vitest in web: vitest", "lint/ in api: ruff check --no-fix --no-cache ."}},
		"unittest in and out of packages": {runnertest.Files{
			"pkg/__init__.py": "", "pkg/test_a.py": "import unittest", "tests/test_b.py": "import unittest", "tests/test_c.py": "import unittest",
		}, []string{"test/unittest in .: python3 -m unittest discover", "test/unittest in .: python3 -m unittest discover -s tests"}},
		"a workspace whose top hands the work down": {runnertest.Files{
			"package.json":     `{"workspaces": {"packages": ["p/*"]}, "scripts": {"test": "npm test --workspaces"}}`,
			"p/a/package.json": testScript("jest"), "p/b/package.json": testScript("node --test"),
		}, []string{"test/jest in p/a: jest", "test/node in p/b: node --test"}},
		"a workspace whose top runs the tests": {runnertest.Files{
			"package.json":     `{"workspaces": ["p/*"], "scripts": {"test": "jest"}}`,
			"p/a/package.json": testScript("jest"), "p/b/package.json": testScript("mocha"),
		}, []string{"test/jest in .: jest", "test/mocha in p/b: mocha"}},
		"a top that keeps to its own tests": {runnertest.Files{"package.json": testScript("jest src"), "web/package.json": testScript("jest")},
			[]string{"test/jest in .: jest src", "test/jest in web: jest"}},
		"tests of build output": {runnertest.Files{"package.json": `{"scripts": {"build": "tsc", "test": "node --test dist/"}}`},
			[]string{"test/node in .: node --test dist/ after tsc"}},
		"Cargo": {runnertest.Files{
			"Cargo.toml": "[workspace]\nexclude = [\"apart\"]\n", "a/Cargo.toml": "[package]", "a/src/lib.rs": "#[test]", "apart/Cargo.toml": "[package]", "apart/clippy.toml": "",
		}, []string{"test/cargo in .: cargo test --workspace", "build/ in apart: cargo check", "lint/ in apart: cargo clippy"}},
		"Maven and Gradle": {runnertest.Files{
			"m/pom.xml": "<project><modules><module>a</module></modules></project>", "m/mvnw": "", "m/a/pom.xml": "", "m/a/src/test/java/A.java": "",
			"g/settings.gradle.kts": "", "g/a/build.gradle.kts": "", "g/a/src/test/kotlin/A.kt": "",
		}, []string{"test/gradle in g: gradle test", "test/maven in m: ./mvnw test through m/mvnw"}},
		"a Makefile": {runnertest.Files{"Makefile": "include rules.mk\ntest: unit\nunit:\n\t@$(RUN)\n", "rules.mk": "RUN = sh t/all.sh\n", "t/all.sh": "./app", "app": "", "a_test.sh": ""},
			[]string{"test/ in .: make test through Makefile,rules.mk,t/all.sh"}},
		"one script for all": {runnertest.Files{"test.sh": "#!/bin/bash\nsh a_test.sh", "a_test.sh": ""}, []string{"test/ in .: bash test.sh through test.sh,a_test.sh"}},
		"a script each": {runnertest.Files{"a_test.sh": ". ./a.sh", "a.sh": "", "tests/b_test.sh": ""},
			[]string{"test/ in .: sh a_test.sh through a_test.sh", "test/ in .: sh tests/b_test.sh through tests/b_test.sh"}},
	} {
		t.Run(name, func(t *testing.T) { runnertest.Same(t, runnertest.Summary(ecosystem.Detect(c.files.Tree())), c.want) })
	}
}

func TestDeclare(t *testing.T) {
	tree := runnertest.Files{
		"package.json": `{"scripts": {"test": "npm run lint && npm run unit", "lint": "eslint .", "unit": "TZ=UTC jest", "pree2e": "tsc", "e2e": "vitest run",
			"either": "jest || true", "loop": "npm run loop"}}`,
		"Makefile": "PY := python3\ntest:\n\t$(PY) -m pytest \\\n\t\t-q\n",
		"svc/a":    "",
	}.Tree()
	for command, want := range map[string][]string{
		"npm test":                          {"lint/ in .: eslint .", "test/jest in .: TZ=UTC jest"},
		"npm run unit -- -t 'a b'":          {"test/jest in .: TZ=UTC jest -t 'a b'"},
		"A=1 yarn unit | tail":              {"test/jest in .: A=1 TZ=UTC jest | tail"},
		"pnpm e2e":                          {"test/vitest in .: tsc && vitest run"},
		"npm run either && echo":            {"test/jest in .: (jest || true) && echo"},
		"npm run loop":                      {"test/ in .: npm run loop through package.json"},
		"make test":                         {"test/pytest in .: make test through Makefile"},
		"cd svc && go test -race ./...":     {"test/go in svc: go test -race ./..."},
		"go test ./... && cargo +beta test": {"test/go in .: go test ./...", "test/cargo in .: cargo +beta test"},
		"timeout 9 uv run --with x pytest":  {"test/pytest in .: timeout 9 uv run --with x pytest"},
		"bash -ec 'npx vitest run'":         {"test/vitest in .: bash -ec 'npx vitest run'"},
		"echo 'go test'":                    {"test/ in .: echo 'go test'"},
		"go test 'unclosed":                 {"test/ in .: go test 'unclosed"},
		" ":                                 nil,
	} {
		runnertest.Same(t, runnertest.Summary(ecosystem.Declare(tree, runner.KindTest, ".", command)), want)
	}
}
