package javascript_test

import (
	"os"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

const nodeImports = "const { test, describe, it, after } = require('node:test');\n"

func TestNodeTest(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json": `{"scripts": {"test": "node --test --test-reporter=dot"}}`,
		"a.test.js": nodeImports + `test('fails', () => { throw new Error('want 42') });
describe('cart', () => { it('twin', () => {}); it('twin', () => {}); it.skip('later', () => {}); it.todo('soon') });
test('outer', async (t) => { await t.test('inner', () => {}) });`,
		"exits.test.js":   nodeImports + "test('exits', () => process.exit(0));",
		"hook.test.js":    nodeImports + "describe('s', () => { after(() => { throw new Error('no') }); it('a', () => {}) });",
		"empty.test.js":   "",
		"broken.test.mjs": "import './gone.js';",
		"Makefile":        "test:\n\t-npm test\n",
	}, "node", "npm", "make")
	inA := []string{"failed a.test.js fails", "passed a.test.js cart > twin", "passed a.test.js cart > twin #2", "skipped a.test.js cart > later",
		"skipped a.test.js cart > soon", "passed a.test.js outer", "passed a.test.js outer > inner"}
	for _, command := range []string{"", "make test"} {
		r := p.Test(command)
		runnertest.Expect(t, r, append([]string{"failed exits.test.js exits", "broken broken.test.mjs", "passed hook.test.js s > a", "broken hook.test.js"}, inA...)...)
		runnertest.ExpectFailure(t, r, "fails", "a.test.js", 2, "want 42")
		runnertest.Same(t, r.Tests[6].Parent, "outer")
	}
	runnertest.Expect(t, p.Only("node --test *.test.js", runner.Selection{Units: []string{"a.test.js"}}), inA...)
	runnertest.Expect(t, p.Test("node a.test.js"), inA...)
	runnertest.Expect(t, p.Test("node --test empty.test.js"))
}

func TestTimeoutEndsTheRun(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"a.test.js": nodeImports + "test('hangs', () => { for (;;); });"}, "node")
	job := p.Job(runner.KindTest, "")
	job.Timeout = time.Second
	if r := p.RunJob(job); !r.TimedOut || r.NotSetUp != "" {
		t.Errorf("got %+v, want a timeout", r)
	}
}

// jestLike is one suite for Jest and Vitest.
func jestLike(script string) runnertest.Files {
	return runnertest.Files{
		"package.json": `{"scripts": {"test": "` + script + `"}}`,
		"a.test.js": `test('fails', () => { expect(41).toBe(42) });
describe('cart (eu)', () => { it('adds', () => {}); it('twin', () => {}); it('twin', () => {}); it.skip('later', () => {}) });
test('snapshot', () => { expect(1).toMatchSnapshot() });`,
		"only.test.js":   "test.only('chosen', () => {}); test('left out', () => { throw new Error() });",
		"broken.test.js": "require('./gone.js');",
		"empty.test.js":  "",
		"exits.test.js":  "test('exits', () => { process.exit(0) });",
	}
}

func testJestLike(t *testing.T, p *runnertest.Project, more ...string) {
	r := p.Test("")
	runnertest.Expect(t, r, append(more, "failed a.test.js fails", "passed a.test.js cart (eu) > adds", "passed a.test.js cart (eu) > twin", "passed a.test.js cart (eu) > twin #2",
		"skipped a.test.js cart (eu) > later", "failed a.test.js snapshot", "passed only.test.js chosen", "skipped only.test.js left out",
		"broken broken.test.js", "failed exits.test.js exits")...)
	runnertest.ExpectFailure(t, r, "fails", "a.test.js", 1, "42")
	if runner.Exists(os.DirFS(p.Root), "__snapshots__") {
		t.Error("a snapshot was written")
	}
	r = p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "a.test.js", Name: "cart (eu) > adds"}}})
	runnertest.Expect(t, r, "passed a.test.js cart (eu) > adds")
	runnertest.Same(t, r.ExitCode, 0)
}

func TestJest(t *testing.T) {
	testJestLike(t, runnertest.NewProject(t, jestLike("jest --bail -u -i"), "node").WithNodeModules("jest"), "broken exits.test.js")
}

func TestVitest(t *testing.T) {
	testJestLike(t, runnertest.NewProject(t, jestLike("vitest --globals --bail 1 -u"), "node").WithNodeModules("vitest"))
}

func TestJavaScriptTellsAMissingDependencyFromMissingCode(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"package.json": `{"dependencies": {"far-away": "1"}}`, "a.test.js": nodeImports + "require('far-away/x');"}, "node")
	runnertest.ExpectNotSetUp(t, p.Test(""), "far-away")
	p.Write("a.test.js", nodeImports+"require('undeclared');")
	runnertest.Expect(t, p.Test(""), "broken a.test.js")
}

func TestLinkedPackagesAreBuiltFirst(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json":                `{"scripts": {"test": "pnpm -r test"}}`,
		"pnpm-workspace.yaml":         "packages:\n  - packages/*\n",
		"packages/money/package.json": `{"name": "money", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src.js dist/index.js"}}`,
		"packages/money/src.js":       "exports.rate = 19;",
		"packages/cart/package.json":  `{"name": "cart", "dependencies": {"money": "workspace:*"}, "scripts": {"test": "node --test"}}`,
		"packages/cart/a.test.js":     nodeImports + "test('rate ' + require('../money').rate, () => {});",
		"packages/docs/package.json":  `{"name": "docs"}`,
	}, "node")
	job := p.Job(runner.KindTest, "")
	runnertest.Expect(t, p.RunJob(job), "passed packages/cart/a.test.js rate 19")
	for file, spared := range map[string]bool{"packages/docs/a.md": true, "packages/money/src.js": false, "pnpm-lock.yaml": false} {
		units, ok := ecosystem.Affected(t.Context(), p.Job(runner.KindTest, ""), []string{file})
		runnertest.Same(t, []any{file, len(units), ok}, []any{file, 0, spared})
	}
	units, _ := ecosystem.Affected(t.Context(), p.Job(runner.KindTest, "node --test"), []string{"packages/money/src.js"})
	runnertest.Same(t, units, []string{"packages/cart/a.test.js"})
	p.Must(os.Remove(p.Root + "/packages/money/src.js"))
	runnertest.Expect(t, p.RunJob(job), "broken")
}

func TestTypeScriptAndESLintComplain(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json":      `{"devDependencies": {"typescript": "5"}}`,
		"tsconfig.json":     `{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}`,
		"a.ts":              "\nconst n: number = '';\n",
		"eslint.config.mjs": "export default [{ rules: { 'no-debugger': 'error' } }];",
		"src/b.js":          "\n\ndebugger;\n",
	}, "node").WithNodeModules("typescript", "eslint")
	runnertest.Same(t, p.RunJob(p.Job(runner.KindBuild, "")).Complaints, []runner.Complaint{{File: "a.ts", Line: 2, Text: "error TS2322: Type 'string' is not assignable to type 'number'."}})
	runnertest.Same(t, p.RunJob(p.Job(runner.KindLint, "")).Complaints, []runner.Complaint{{File: "src/b.js", Line: 3, Text: "error Unexpected 'debugger' statement no-debugger"}})
}

func TestMochaBehindTheShimOfAnOldNyc(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"test/a.js":                  "it('adds', () => {});",
		".node-spawn-wrap-1/node.js": "process.argv.splice(1, 1); process.argv[1] = require('path').resolve(process.argv[1]); require('module').runMain();",
		"Makefile":                   ".PHONY: test\ntest:\n\tnode .node-spawn-wrap-1/node.js node_modules/mocha/bin/_mocha\n",
	}, "node", "make").WithNodeModules("mocha")
	runnertest.Expect(t, p.Test("make test"), "passed test/a.js adds")
}

func TestMocha(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json":  `{"scripts": {"test": "far-away-lint . && mocha --watch --bail"}}`,
		".mocharc.json": `{"parallel": true, "bail": true, "node-option": ["no-warnings"]}`,
		"Makefile":      ".PHONY: test\ntest:\n\tmocha\n",
		"test/a.js": `let tries = 0;
it('fails', () => { throw new Error('want 42') });
describe('cart', () => { it('twin', () => {}); it('twin', () => {}); it.skip('later', () => {}); it('soon'); it('ready', () => { if (!global.ready) throw new Error() }) });
it('retried', function () { this.retries(2); if (tries++ < 1) throw new Error() });`,
		"test/broken.js": "describe('half', () => { it('lost', () => {}); require('./gone.js') });",
		"test/empty.js":  "",
		"test/hook.mjs":  "describe('s', () => { before(() => { throw new Error('no') }); it('a', () => {}) }); describe('t', () => it('b', () => {}));",
		"test/setup.js":  "before(() => { global.ready = true });",
	}, "node", "make").WithNodeModules("mocha")
	for _, command := range []string{"", "make test"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed test/a.js fails", "passed test/a.js cart > twin", "passed test/a.js cart > twin #2", "skipped test/a.js cart > later",
			"skipped test/a.js cart > soon", "passed test/a.js cart > ready", "passed test/a.js retried", "broken test/broken.js", "broken test/hook.mjs", "passed test/hook.mjs t > b")
		runnertest.ExpectFailure(t, r, "fails", "test/a.js", 2, "want 42")
	}
	r := p.Only("", runner.Selection{Tests: []runner.Test{{Unit: "test/a.js", Name: "cart > ready"}}})
	runnertest.Expect(t, r, "passed test/a.js cart > ready")
	runnertest.Same(t, r.ExitCode, 0)
	runnertest.Same(t, p.Test("mocha test/broken.js").ExitCode, 1)

	p.Write("test/empty.js", "it('exits', () => process.exit(0)); it('never', () => {});")
	runnertest.Expect(t, p.Test("mocha test/empty.js"), "failed test/empty.js exits", "broken test/empty.js")
}

func TestAVA(t *testing.T) {
	const imports = "import test from 'ava';\n"
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json": `{"type": "module", "scripts": {"test": "xo && ava --watch -u && tsd"}, "ava": {"failFast": true}}`,
		"test/a.js": imports + `test.serial('fails', (t) => t.is(41, 42)); test('adds', (t) => t.pass()); test.skip('later', () => {}); test.todo('soon');
test.failing('known', (t) => t.fail()); test('snapshot', (t) => t.snapshot(1));`,
		"test/b.js":      imports + "test('adds', (t) => t.pass());",
		"test/broken.js": imports + "import './gone.js';",
		"test/exits.js":  imports + "test('exits', () => process.exit(0));",
		"test/empty.js":  imports,
	}, "node").WithNodeModules("ava")
	for _, command := range []string{"", "ava --no-worker-threads"} {
		r := p.Test(command)
		runnertest.Expect(t, r, "failed test/a.js fails", "passed test/a.js adds", "skipped test/a.js later", "skipped test/a.js soon", "skipped test/a.js known",
			"failed test/a.js snapshot", "passed test/b.js adds", "broken test/broken.js", "failed test/exits.js exits")
		runnertest.ExpectFailure(t, r, "fails", "test/a.js", 0, "42")
	}
	r := p.Only("", runner.Selection{Units: []string{"test/b.js"}})
	runnertest.Expect(t, r, "passed test/b.js adds")
	runnertest.Same(t, r.ExitCode, 0)
}

func TestWatchFlagsAreDropped(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"package.json": "{}", "a.test.js": "(global.test || require('node:test'))('a', () => {});"}, "node").WithNodeModules("jest", "vitest")
	for _, command := range []string{"node --test --watch a.test.js", "jest --watchAll", "vitest watch --globals"} {
		job := p.Job(runner.KindTest, command)
		job.Timeout = time.Minute
		r := p.RunJob(job)
		runnertest.Expect(t, r, "passed a.test.js a")
		runnertest.Same(t, r.TimedOut, false)
	}
}

func TestJavaScriptObstacles(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json": `{"dependencies": {"far-away": "1"}}`,
		"a.test.js": nodeImports + `test('declared', () => require('far-away')); test('undeclared', () => require('nowhere'));
const start = (name) => require('child_process').execFileSync(name, { env: { PATH: '/nowhere' } });
test('tool', () => start('docker')); test('typo', () => start('dokcer'));`,
		"b.test.js": "require('far-away');",
	}, "node")
	runnertest.Same(t, runnertest.Obstacles(p.Test("")), map[string]string{
		"declared": "the dependency far-away is not installed", "b.test.js": "the dependency far-away is not installed", "tool": "docker is not installed",
	})
}
