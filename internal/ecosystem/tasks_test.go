package ecosystem_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

type detection struct {
	files runnertest.Files
	want  []string
}

func expectDetections(t *testing.T, with runnertest.Files, cases map[string]detection) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			files := runnertest.Files{}
			maps.Copy(files, with)
			maps.Copy(files, c.files)
			runnertest.Same(t, runnertest.Summary(ecosystem.Detect(files.Tree())), c.want)
		})
	}
}

const toxINI = `[tox]
envlist = py{310,311}-dj{42,52}-{postgres,sqlite}, lint
[base]
flags = --strict-markers
[testenv]
setenv =
    PYTHONPATH = {toxinidir}{/}src
    COVERAGE_FILE = {toxworkdir}/.coverage
    TMP = {envtmpdir}
    postgres: DB = postgres
    !postgres: DB = {env:DB:sqlite}
commands_pre = docker compose up
commands =
    pip check  # installs
    {envpython} -W error -m coverage run --source x -m pytest {[base]flags} \
        --basetemp={envtmpdir} --cov shop {posargs:tests}
    postgres: pytest slow
    - coverage report
`

const noxfile = `import nox
@nox.session
def lint(session):
    session.run("mypy", "shop", "tests")

@nox.session(python=["3.11"])
def tests(
    s: nox.Session,
) -> None:
    s.install(".")  # (
    s.run(
        "python", "-m", "pytest", "-k", "not slow, really",  # why
        f"--junitxml={out}", *(s.posargs or ["tests"]),
        env={"TZ": "UTC"}, silent=True,
    )
`

func TestPythonTakesTheProjectsWord(t *testing.T) {
	guess := []string{"test/pytest in .: pytest"}
	expectDetections(t, runnertest.Files{"tests/test_a.py": "def test_a(): pass"}, map[string]detection{
		"tox.ini": {runnertest.Files{"tox.ini": toxINI},
			[]string{`test/pytest in .: DB=sqlite PYTHONPATH="$PWD"/src python3 -W error -m pytest --strict-markers tests through tox.ini`}},
		"commands under conditions": {runnertest.Files{"tox.ini": "[tox]\nenvlist = docs,py311-dj{42,52}\n[testenv]\ncommands =\n  dj{42,52}: django-admin test -v2\n  docs: sphinx-build"},
			[]string{"test/django in .: python3 -m django test through tox.ini"}},
		"setup.cfg and another folder": {runnertest.Files{"setup.cfg": "[testenv]\nchangedir = tests\ncommands = py.test -c {toxinidir}/setup.cfg []"},
			[]string{"test/pytest in tests: pytest -c ../setup.cfg through setup.cfg"}},
		"a folder that tox makes": {runnertest.Files{"tox.ini": "[testenv]\nchangedir = {envtmpdir}\ncommands = pytest --pyargs shop"}, guess},
		"a path that tox makes":   {runnertest.Files{"tox.ini": "[testenv]\ncommands = pytest {envsitepackagesdir}/shop"}, guess},
		"a circle":                {runnertest.Files{"tox.ini": "[testenv]\ncommands = pytest {[testenv]commands}"}, guess},
		"tox.toml": {runnertest.Files{"tox.toml": `env_run_base = { set_env = { A = "b c" }, commands = [["pytest", "-m", "not slow", { replace = "posargs", default = ["tests"], extend = true }]] }`},
			[]string{"test/pytest in .: A='b c' pytest -m 'not slow' tests through tox.toml"}},
		"tox.ini in pyproject.toml": {runnertest.Files{"pyproject.toml": "[tool.tox]\nlegacy_tox_ini = '''\n  [testenv]\n  commands =\n    python -Im unittest discover tests\n'''"},
			[]string{"test/unittest in .: python3 -m unittest discover tests through pyproject.toml"}},
		"nox": {runnertest.Files{"noxfile.py": noxfile, "mypy.ini": "[mypy]"},
			[]string{"test/pytest in .: TZ=UTC python3 -m pytest -k 'not slow, really' tests through noxfile.py", "lint/ in .: mypy shop tests through noxfile.py"}},
		"nox with a condition": {runnertest.Files{"noxfile.py": "def test(s):\n    if slow:\n        s.run('pytest', 'slow')\n"}, guess},
		"nox with a variable":  {runnertest.Files{"noxfile.py": "def test(s):\n    s.run('pytest', *flags)\n"}, guess},
		"in a container":       {runnertest.Files{"Makefile": "test:\n\tdocker compose run app pytest -m db"}, guess},
		"make": {runnertest.Files{
			"Makefile":  "RUN = uv run\nexport TZ = UTC\ntest: install\n\t$(RUN) pytest --doctest-modules $(ARGS) | tee log\ninstall:\n\tuv sync\nlint:\n\t$(RUN) ruff format .\n\t$(RUN) ruff check --fix shop",
			"ruff.toml": "",
		}, []string{"test/pytest in .: TZ=UTC pytest --doctest-modules through Makefile", "lint/ in .: TZ=UTC ruff check --no-fix --no-cache shop through Makefile"}},
		"mypy with no known targets":       {runnertest.Files{"pyproject.toml": "[tool.mypy]\nstrict = true\n[tool.other]\nfiles = 1"}, guess},
		"a linter that pre-commit narrows": {runnertest.Files{"ruff.toml": "", ".pre-commit-config.yaml": "repos:\n- hooks:\n  - {id: ruff, exclude: ^gen/}"}, guess},
		"examples and templates": {runnertest.Files{
			"extra/test_a.py": "import pytest", "examples/test_a.py": "import pytest", "docs/requirements.txt": "", "docs/test_a.py": "import pytest", "templates/web/package.json": testScript("jest"),
		}, []string{"test/pytest in .: pytest --ignore=docs --ignore=examples --ignore=extra"}},
	})
}

func TestDjangoIsGuessed(t *testing.T) {
	expectDetections(t, runnertest.Files{"tests/test_a.py": "from django.test import TestCase"}, map[string]detection{
		"a site":       {runnertest.Files{"manage.py": ""}, []string{"test/django in .: python3 manage.py test through manage.py"}},
		"a script":     {runnertest.Files{"runtests.py": "import django"}, []string{"test/unittest in .: python3 runtests.py through runtests.py"}},
		"settings":     {runnertest.Files{"tests/settings.py": "INSTALLED_APPS = []"}, []string{"test/django in .: python3 -m django test --settings=tests.settings"}},
		"under pytest": {runnertest.Files{"manage.py": "", "requirements.txt": "pytest-django"}, []string{"test/pytest in .: pytest"}},
	})
}

const (
	justfile = "tags := \"db\"\nexport TZ := 'UTC'\n\ntest pkg='./...' *flags: generate\n    @go test -tags {{tags}} {{ flags }} {{pkg}}\n\ngenerate:\n    go generate\n"
	taskfile = `version: 3
env: {TZ: UTC}
vars: {TAGS: db}
tasks:
  test:
    deps: [generate]
    cmds:
      - task: unit
        vars: {PKG: ./...}
  generate: go generate
  unit:
    cmd: go test -tags {{.TAGS}} {{.CLI_ARGS}} {{default "." .PKG}}
`
	makefile = "GO ?= go\nFLAGS = -tags\nFLAGS += db\ntest: export TZ = UTC\ntest: generate\n\t$(MAKE) unit\ngenerate:\n\tgo generate\nunit:\n\t@$(GO) test $(FLAGS) ./...\n"
)

func TestGoTakesTheProjectsWord(t *testing.T) {
	guess := []string{"test/go in .: go test ./..."}
	const own = "test/go in .: TZ=UTC go test -tags db ./... through "
	expectDetections(t, runnertest.Files{"go.mod": "module m", "a_test.go": ""}, map[string]detection{
		"just":         {runnertest.Files{"justfile": justfile}, []string{own + "justfile"}},
		"Task":         {runnertest.Files{"Taskfile.yml": taskfile}, []string{own + "Taskfile.yml"}},
		"make":         {runnertest.Files{"Makefile": makefile}, []string{own + "Makefile"}},
		"nothing more": {runnertest.Files{"Makefile": "test:\n\tgo test -v -coverprofile=$(shell mktemp) -count 1 ./..."}, guess},
		"a function":   {runnertest.Files{"Makefile": "test:\n\tgo test -short $(shell go list ./...)"}, guess},
		"a condition":  {runnertest.Files{"Makefile": "ifdef DB\nTAGS = -tags db\nendif\ntest:\n\tgo test $(TAGS) ./..."}, guess},
		"a loop":       {runnertest.Files{"Makefile": "test:\n\tfor d in a b; do (cd $$d && go test -short); done"}, guess},
		"examples":     {runnertest.Files{"_examples/a/go.mod": "module a", "examples/go.mod": "module e", "examples/a.go": ""}, guess},
	})
}

func TestRubyAndPHPTakeTheProjectsWord(t *testing.T) {
	expectDetections(t, nil, map[string]detection{
		"RSpec": {runnertest.Files{"Gemfile": "", "spec/a_spec.rb": "", "justfile": "test:\n    bundle exec rspec --format doc --tag '~slow'\n"},
			[]string{"test/rspec in .: rspec --tag '~slow' through justfile"}},
		"PHPUnit": {runnertest.Files{"phpunit.xml": "", "Makefile": "test:\n\tvendor/bin/phpunit --coverage-html out --testsuite unit\n"},
			[]string{"test/phpunit in .: vendor/bin/phpunit --testsuite unit through Makefile"}},
		"Composer first": {runnertest.Files{"composer.json": testScript("phpunit tests"), "Makefile": "test:\n\tphpunit other\n"},
			[]string{"test/phpunit in .: phpunit tests"}},
	})
}

// TestTasksAreReadAsTheirRunnersDo runs each task with a go command that prints its call.
func TestTasksAreReadAsTheirRunnersDo(t *testing.T) {
	for program, file := range map[string][2]string{"just": {"justfile", justfile}, "task": {"Taskfile.yml", taskfile}, "make": {"Makefile", makefile}} {
		t.Run(program, func(t *testing.T) {
			p := runnertest.NewProject(t, runnertest.Files{
				file[0]: file[1], "go.mod": "module m", "a_test.go": "", "bin/go": "#!/bin/sh\n[ $1 != test ] || echo \"ran TZ=$TZ go $*\"",
			}, program)
			if program == "task" {
				p.Needing("task --help 2>&1 | grep Taskfile") // Taskwarrior has the same name
			}
			r := p.RunJob(p.Job(runner.KindBuild, `unset TZ; PATH="$PWD/bin:$PATH" `+program+" test"))
			if want := "ran " + p.Job(runner.KindTest, "").Check.Command; !strings.Contains(r.Output, want) {
				t.Errorf("got %q, want %q", r.Output, want)
			}
		})
	}
}

func TestChainedScriptsAreSplit(t *testing.T) {
	scripts := func(text string) runnertest.Files {
		return runnertest.Files{"package.json": `{"scripts": {` + text + `}}`}
	}
	expectDetections(t, nil, map[string]detection{
		"linters around": {scripts(`"test": "xo && ava && tsd"`), []string{"test/ava in .: ava", "lint/ in .: xo", "lint/ in .: tsd"}},
		"a build between": {scripts(`"pretest": "jshint . && gulp", "test": "nyc --lines 90 mocha && node smoke.js", "posttest": "nyc report && prettier --write ."`),
			[]string{"test/mocha in .: gulp && nyc --lines 90 mocha && node smoke.js", "lint/ in .: jshint ."}},
		"an unknown runner": {scripts(`"test": "standard && uvu test"`), []string{"test/ in .: uvu test", "lint/ in .: standard"}},
		"a list of scripts": {scripts(`"test": "run-s test:*", "test:unit": "vitest run", "test:types": "tsc --noEmit"`),
			[]string{"test/vitest in .: vitest run", "build/ in .: tsc --noEmit"}},
		"an audit after the tests": {scripts(`"test": "tap", "posttest": "eslint . && npx npm@10 audit --production"`),
			[]string{"test/ in .: tap", "lint/ in .: eslint ."}},
		"a variable for a whole script": {scripts(`"test": "cross-env TZ=UTC npm run zone && npm run zone", "zone": "date && uvu"`),
			[]string{"test/ in .: cross-env TZ=UTC sh -c 'date && uvu' && date && uvu"}},
		"pnpm's expression": {scripts(`"test": "pnpm run /^test:/", "test:unit": "uvu", "test:lint": "oxlint ."`),
			[]string{"test/ in .: uvu", "lint/ in .: oxlint ."}},
		"concurrently": {scripts(`"test": "concurrently npm:test:*", "test:unit": "jest", "test:lint": "xo"`),
			[]string{"test/jest in .: jest", "lint/ in .: xo"}},
		"the lint script's files": {runnertest.Files{"package.json": `{"scripts": {"lint": "eslint --cache src --fix && prettier -c ."}}`, ".eslintrc": ""},
			[]string{"lint/ in .: eslint src"}},
		"one ESLint": {runnertest.Files{"package.json": testScript("eslint lib && jest"), ".eslintrc": ""}, []string{"test/jest in .: jest", "lint/ in .: eslint lib"}},
	})
}

func TestLintersLintWhatTheProjectDoes(t *testing.T) {
	const build = "build/ in .: go build -o /dev/null ./..."
	const golangci = "lint/ in .: golangci-lint run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0 --fix=false "
	goModule := func(makefile string) runnertest.Files {
		return runnertest.Files{"go.mod": "module m", "a.go": "", ".golangci.yml": "", "Makefile": makefile}
	}
	expectDetections(t, nil, map[string]detection{
		"golangci-lint":                 {goModule("lint:\n\tbin/golangci-lint run --fix --timeout 5m ./pkg/..."), []string{build, golangci + "./pkg/... through Makefile"}},
		"packages that only make knows": {goModule("lint:\n\tgolangci-lint run $(shell go list)"), []string{build, golangci + "./..."}},
		"Clippy": {runnertest.Files{"Cargo.toml": "[workspace]", "clippy.toml": "", "justfile": "clippy:\n    cargo clippy -p core --fix -- -D warnings"},
			[]string{"build/ in .: cargo check --workspace", "lint/ in .: cargo clippy -p core -- -D warnings through justfile"}},
		"ESLint under another name": {runnertest.Files{"package.json": `{"scripts": {"check:js": "eslint lib"}}`, ".eslintrc": ""}, []string{"lint/ in .: eslint lib"}},
	})
}

// fuzzTaskFile checks that whatever a task file holds, no check is left with a part that only its runner knows,
// and that it means the same when it was saved on Windows. Each seed must give a check.
func fuzzTaskFile(f *testing.F, name string, seeds ...string) {
	detect := func(text string) []runner.Check {
		files := runnertest.Files{
			"go.mod": "module m", "a_test.go": "", "tests/test_a.py": "import pytest", "mypy.ini": "[mypy]", "Cargo.toml": "", "a.rs": "#[test]", name: text,
		}
		return ecosystem.Detect(files.Tree())
	}
	for _, seed := range seeds {
		if slices.Equal(runnertest.Summary(detect(seed)), runnertest.Summary(detect(""))) {
			f.Errorf("this %s changes no check:\n%s", name, seed)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checks := detect(text)
		for _, check := range checks {
			if strings.Contains(check.Command+check.Dir, runner.Unknown) && !strings.Contains(text, runner.Unknown) {
				t.Errorf("got %+v", check)
			}
		}
		const byteOrderMark = "\ufeff"
		if !runner.ContainsAny(text, "\r", byteOrderMark) {
			runnertest.Same(t, detect(byteOrderMark+strings.ReplaceAll(text, "\n", "\r\n")), checks)
		}
	})
}

func FuzzToxINI(f *testing.F) { fuzzTaskFile(f, "tox.ini", toxINI, "[testenv]\ncommands = pytest a\n") }

func FuzzToxTOML(f *testing.F) {
	fuzzTaskFile(f, "tox.toml", `env_run_base.commands = [["pytest", "a", {replace = "posargs"}]]`)
}

func FuzzPyproject(f *testing.F) {
	fuzzTaskFile(f, "pyproject.toml", "[tool.tox]\nlegacy_tox_ini = '''\n  [testenv]\n  commands = pytest a\n'''\n")
}

func FuzzNoxfile(f *testing.F) {
	fuzzTaskFile(f, "noxfile.py", noxfile, "def test(s):\n    s.run('pytest', 'a')\n")
}

func FuzzJustfile(f *testing.F) { fuzzTaskFile(f, "justfile", justfile) }

func FuzzTaskfile(f *testing.F) { fuzzTaskFile(f, "Taskfile.yml", taskfile) }

func FuzzMakefile(f *testing.F) { fuzzTaskFile(f, "Makefile", makefile) }

func FuzzGitmodules(f *testing.F) {
	fuzzTaskFile(f, ".gitmodules", "[submodule \"a\"]\n\tpath = tests/a\n")
}
