package javascript_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestTape(t *testing.T) {
	const imports = "const test = require('tape');\n"
	p := runnertest.NewProject(t, runnertest.Files{
		"package.json": `{"scripts": {"test": "tape 'test/*.js' | wc -l"}}`,
		"test/a.js": imports + `test('fails', (t) => { t.equal(41, 42); t.pass(); t.end() });
test('throws', () => { throw new Error('no cart') });
test('cart', (t) => { t.test('adds', async (st) => st.pass()); t.test('later', { skip: true }, () => {}); t.end() });
test('todo', (t) => { t.fail('soon', { todo: true }); t.end() });`,
		"test/b.js": "require('./gone.js');",
		"test/c.js": imports + "test('exits', () => process.exit(0));",
	}, "node").WithNodeModules("tape")
	cart := []string{"passed test/a.js cart", "passed test/a.js cart > adds"}
	inA := append([]string{"failed test/a.js fails", "failed test/a.js throws", "passed test/a.js todo", "skipped test/a.js cart > later"}, cart...)
	r := p.Test("")
	runnertest.Expect(t, r, append([]string{"broken test/b.js", "failed test/c.js exits"}, inA...)...)
	runnertest.ExpectFailure(t, r, "fails", "test/a.js", 2, "expected: 42")
	runnertest.ExpectFailure(t, r, "throws", "test/a.js", 3, "no cart")
	runnertest.Expect(t, p.Test("node test/a.js"), inA...)
	chosen := p.Only("tape 'test/*.js'", runner.Selection{Tests: []runner.Test{{Unit: "test/a.js", Name: "cart > adds"}}})
	runnertest.Expect(t, chosen, cart...)
	runnertest.Same(t, chosen.ExitCode, 0)
}
