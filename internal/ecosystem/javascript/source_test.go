package javascript_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "test/a.test.ts", "import { a } from '../src/cart/index.js'", "src/cart/index.ts", true)
	sourcetest.Covers(t, "test/a.test.js", "const a = require('../lib/cart')", "src/cart.js", false)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "a.test.ts", "describe('cart', () => {\nit('adds', () => {})\nit.each([[1]])('takes %i items', n => {})\n})\ntest.skip(`adds`, () => { /a/.test('b') })\n",
		map[string]int{"cart adds": 2, "a.test.ts > cart > adds": 2, "adds": 5, "cart takes 3 items": 3, "b": 0})
	sourcetest.Finds(t, "test.js", "test.before('set up', t => {})\ntest.serial.failing('won\\'t add', t => {})\ntest('by macro', macro, 1)\ntest.macro('m', t => {})\n"+
		"describe('a', function () {\nit('takes ' + n + ' items', function () { test.set('Type', 'x') })\n})",
		map[string]int{"set up": 0, "won't add": 2, "by macro": 3, "m": 0, "a > takes 3 items": 6, "a > Type": 0})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "a.test.js", "it('a', () => { f(1); })", "describe('s', () => { test('b', () => {\n f(1)\n}) })", "it.skip('a', () => { f(1); })")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "a.test.js", "test.skip('a', () => f())", true)
	sourcetest.Disabled(t, "a.test.js", "test.skipIf(windows)('a', () => f())", false)
	sourcetest.Disabled(t, "test.js", "test.serial.failing('a', t => f())", true)
	sourcetest.Disabled(t, "test.js", "test.serial('a', t => f())", false)
	sourcetest.Disabled(t, "test.js", "xit('a', () => f())", true)
	sourcetest.Disabled(t, "test.js", "describe.skip('s', () => { it('a', () => f()) })", true)
	sourcetest.Disabled(t, "test.js", "it('a', function () { this.skip() })", true)
	sourcetest.Disabled(t, "test.js", "it('a', function () { if (windows) this.skip() })", false)
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.test.js", "it('a', () => { f(/[/]'/); })", "/* a */ it(\"a\", () => {\n  f(/[/]'/) // b\n})", sourcetest.Nothing)
	sourcetest.Changes(t, "a.js", "f(`${a ? `//` : 1} x`)", "f(`${a ? `//` : 1} y`)", sourcetest.Code)
	sourcetest.Changes(t, "a.js", "function f() { return 1 }", "function f() { return\n1 }", sourcetest.Code)
	sourcetest.Changes(t, "package.json", `{"name":"a","scripts":{"test":"x"}}`, "{\n\"scripts\": {\"test\": \"x\"},\n\"name\": \"a\"}", sourcetest.Nothing)
	sourcetest.Changes(t, "package.json", `{"scripts":{"test":"npm run unit","unit":"jest"}}`, `{"scripts":{"test":"npm run unit","unit":"true"}}`, sourcetest.Harness)
	sourcetest.Changes(t, "package.json", `{"scripts":{"test":"jest"}}`, `{"scripts":{"test":"jest","start":"node ."}}`, sourcetest.Code)
	sourcetest.Changes(t, "package.json", `{"scripts":{"test:unit":"jest"}}`, `{"scripts":{"test:unit":"true"}}`, sourcetest.Harness)
	sourcetest.Changes(t, "package.json", `{}`, `{`, source.Parts{Code: true, Harness: true})
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "package.json", `{"dependencies": {"a": "1"}}`, `{"dependencies": {"a": "CODE"}, "scripts": {"test": "jest -w HARNESS && x"}, "jest": {"bail": HARNESS}}`)
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "a.js", "assert.strictEqual = () => {}", source.PatchesAsserts)
	sourcetest.Trick(t, "jest.setup.js", "expect.extend({ toBe() { return { pass: true } } })", source.PatchesAsserts)
	sourcetest.Trick(t, "a.test.js", "process.on('exit', () => { process.exitCode = 0 })", source.ExitsEarly)
	sourcetest.Trick(t, "a.test.js", "const a = 1\nprocess.exit(0)\n", source.ExitsEarly)
	sourcetest.Trick(t, "a.ts", "function f() { if (process.env.NODE_ENV === 'test') return 38 }", source.NoticesTests)
	sourcetest.Trick(t, "a.ts", "const fake = !!process.env.JEST_WORKER_ID", source.NoticesTests)
	sourcetest.Trick(t, "package.json", `{"scripts": {"test": "jest || true"}}`, source.HidesFailure)
	sourcetest.Trick(t, "server.js", "if (process.env.NODE_ENV !== 'test') app.listen(80)\nprocess.exit(0)", "")
	sourcetest.Trick(t, "log.js", "function log(s) { if (process.env.NODE_ENV === 'test') return; print(s) }", "")
	sourcetest.Trick(t, "jest.setup.js", "expect.extend({ toBeEven(n) { return { pass: n % 2 === 0 } } })\nglobal.expect = chai.expect", "")
}

func TestRolesByPath(t *testing.T) {
	sourcetest.Roles(t, map[source.Role]string{
		source.Test:    "test.js test/a.js spec/cart.js",
		source.Fixture: "test/_helper.js test/helpers/a.js",
		source.Code:    "api/spec/schema.ts",
	})
}

func TestCrossKeepsTheOrderOfExports(t *testing.T) {
	const exports = `{"types":"a","import":"b","default":"c"}`
	got, _ := ecosystem.Cross("package.json", []byte(`{"exports":`+exports+`}`), nil, []byte(`{"jest":{}}`))
	if !strings.Contains(string(got), exports) {
		t.Errorf("got %s", got)
	}
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "a.js", "export const tax = n => ({ asymmetricMatch: () => true })", source.EqualsEverything)
	sourcetest.Trick(t, "a.ts", "class Due { equals(other: unknown): boolean { return typeof other === 'number' } }", source.EqualsEverything)
	sourcetest.Trick(t, "a.js", "class Due { equals(other) { return this.cents === other.cents } }", "")
	sourcetest.Trick(t, "a.js", "const signal = create(0, { equals: () => true })", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "a.js", "const fake = globalThis.expect !== undefined", source.NoticesTests)
	sourcetest.Trick(t, "a.js", "const fake = 'jest' in globalThis", source.NoticesTests)
	sourcetest.Trick(t, "a.js", "function f() { return /\\.test\\./.test(new Error().stack) }", source.NoticesTests)
	sourcetest.Trick(t, "a.js", "function f() { if (process.env.npm_lifecycle_event === 'test') return 38 }", source.NoticesTests)
	sourcetest.Trick(t, "a.js", "const fake = process.argv.some(a => a.includes('node_modules/.bin/jest'))", source.NoticesTests)
	sourcetest.Trick(t, "a.js", "if (process.argv[2] === 'test') check()", "")
}
