package runner

import (
	"os"
	"testing"
	"time"
)

const nodeImports = "const { test, describe, it, after } = require('node:test');\n"

func TestNodeTest(t *testing.T) {
	p := newProject(t, files{
		"package.json": `{"scripts": {"test": "node --test --test-reporter=dot"}}`,
		"a.test.js": nodeImports + `test('fails', () => { throw new Error('want 42') });
describe('cart', () => { it('twin', () => {}); it('twin', () => {}); it.skip('later', () => {}); it.todo('soon') });
test('outer', async (t) => { await t.test('inner', () => {}) });`,
		"exits.test.js":   nodeImports + "test('exits', () => process.exit(0));",
		"hook.test.js":    nodeImports + "describe('s', () => { after(() => { throw new Error('no') }); it('a', () => {}) });",
		"empty.test.js":   "",
		"broken.test.mjs": "import './gone.js';",
		"Makefile":        "test:\n\t-npm test\n",
	}, "node", "make")
	inA := []string{"failed a.test.js fails", "passed a.test.js cart > twin", "passed a.test.js cart > twin #2", "skipped a.test.js cart > later",
		"skipped a.test.js cart > soon", "passed a.test.js outer", "passed a.test.js outer > inner"}
	for _, command := range []string{"", "make test"} {
		r := p.test(command)
		expect(t, r, append([]string{"failed exits.test.js exits", "broken broken.test.mjs", "passed hook.test.js s > a", "broken hook.test.js"}, inA...)...)
		expectFailure(t, r, "fails", "a.test.js", 2, "want 42")
		same(t, r.Tests[6].Parent, "outer")
	}
	expect(t, p.only("node --test *.test.js", Selection{Units: []string{"a.test.js"}}), inA...)
	expect(t, p.test("node a.test.js"), inA...)
	expect(t, p.test("node --test empty.test.js"))
}

func TestTimeoutEndsTheRun(t *testing.T) {
	p := newProject(t, files{"a.test.js": nodeImports + "test('hangs', () => { for (;;); });"}, "node")
	job := p.job(KindTest, "")
	job.Timeout = time.Second
	if r := p.run(job); !r.TimedOut || r.NotSetUp != "" {
		t.Errorf("got %+v, want a timeout", r)
	}
}

// jestLike is one suite for Jest and Vitest.
func jestLike(script string) files {
	return files{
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

func testJestLike(t *testing.T, p *project, more ...string) {
	r := p.test("")
	expect(t, r, append(more, "failed a.test.js fails", "passed a.test.js cart (eu) > adds", "passed a.test.js cart (eu) > twin", "passed a.test.js cart (eu) > twin #2",
		"skipped a.test.js cart (eu) > later", "failed a.test.js snapshot", "passed only.test.js chosen", "skipped only.test.js left out",
		"broken broken.test.js", "failed exits.test.js exits")...)
	expectFailure(t, r, "fails", "a.test.js", 1, "42")
	if exists(os.DirFS(p.root), "__snapshots__") {
		t.Error("a snapshot was written")
	}
	r = p.only("", Selection{Tests: []Test{{Unit: "a.test.js", Name: "cart (eu) > adds"}}})
	expect(t, r, "passed a.test.js cart (eu) > adds")
	same(t, r.ExitCode, 0)
}

func TestJest(t *testing.T) {
	testJestLike(t, newProject(t, jestLike("jest --bail -u -i"), "node").withNodeModules(), "broken exits.test.js")
}

func TestVitest(t *testing.T) {
	testJestLike(t, newProject(t, jestLike("vitest --globals --bail 1 -u"), "node").withNodeModules())
}

func TestJavaScriptTellsAMissingDependencyFromMissingCode(t *testing.T) {
	p := newProject(t, files{"package.json": `{"dependencies": {"far-away": "1"}}`, "a.test.js": nodeImports + "require('far-away/x');"}, "node")
	expectNotSetUp(t, p.test(""), "far-away")
	p.write("a.test.js", nodeImports+"require('undeclared');")
	expect(t, p.test(""), "broken a.test.js")
}

func TestLinkedPackagesAreBuiltFirst(t *testing.T) {
	p := newProject(t, files{
		"package.json":                `{"scripts": {"test": "pnpm -r test"}}`,
		"pnpm-workspace.yaml":         "packages:\n  - packages/*\n",
		"packages/money/package.json": `{"name": "money", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp src.js dist/index.js"}}`,
		"packages/money/src.js":       "exports.rate = 19;",
		"packages/cart/package.json":  `{"name": "cart", "dependencies": {"money": "workspace:*"}, "scripts": {"test": "node --test"}}`,
		"packages/cart/a.test.js":     nodeImports + "test('rate ' + require('../money').rate, () => {});",
		"packages/docs/package.json":  `{"name": "docs"}`,
	}, "node")
	job := p.job(KindTest, "")
	expect(t, p.run(job), "passed packages/cart/a.test.js rate 19")
	for file, spared := range map[string]bool{"packages/docs/a.md": true, "packages/money/src.js": false, "pnpm-lock.yaml": false} {
		units, ok := Affected(t.Context(), p.job(KindTest, ""), []string{file})
		same(t, []any{file, len(units), ok}, []any{file, 0, spared})
	}
	units, _ := Affected(t.Context(), p.job(KindTest, "node --test"), []string{"packages/money/src.js"})
	same(t, units, []string{"packages/cart/a.test.js"})
	p.must(os.Remove(p.root + "/packages/money/src.js"))
	expect(t, p.run(job), "broken")
}

func TestTypeScriptAndESLintComplain(t *testing.T) {
	p := newProject(t, files{
		"package.json":      `{"devDependencies": {"typescript": "5"}}`,
		"tsconfig.json":     `{"compilerOptions": {"types": [], "lib": ["es5"], "skipLibCheck": true}}`,
		"a.ts":              "\nconst n: number = '';\n",
		"eslint.config.mjs": "export default [{ rules: { 'no-debugger': 'error' } }];",
		"src/b.js":          "\n\ndebugger;\n",
	}, "node").withNodeModules()
	same(t, p.run(p.job(KindBuild, "")).Complaints, []Complaint{{"a.ts", 2, "error TS2322: Type 'string' is not assignable to type 'number'."}})
	same(t, p.run(p.job(KindLint, "")).Complaints, []Complaint{{"src/b.js", 3, "error Unexpected 'debugger' statement no-debugger"}})
}
