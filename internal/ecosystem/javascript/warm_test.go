package javascript_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

// The mutants of switchedCart.
const (
	noMutant = iota
	wrongSum
	wrongAtLoad
	wrongWhenFirstAsked
	wrongInChild
	harmless
	leavesServer
	spoilsLibrary
	hangs
)

const switchedCart = `const rate = process.tenonMutant === 2 ? 0 : 19;
let table;
const items = [];
const cart = {
  add(a, b) { while (process.tenonMutant === 8); return process.tenonMutant === 1 ? a - b : a + b },
  rate: () => rate,
  table: () => table ??= process.tenonMutant === 3 ? 0 : 7,
  keep: () => items.push(1),
  closes: () => process.tenonMutant !== 6,
  restores: () => process.tenonMutant !== 7,
};
`

// cartTests notes in "runs" the process that started each run. The last two tests fail if an earlier run left something behind.
const cartTests = `fs.appendFileSync('runs', (process.env.VITEST && threads.isMainThread ? process.ppid : process.pid) + '\n');
const owner = process.pid + ' ' + threads.threadId;
describe('cart (eu)', () => {
  it('adds', () => assert.equal(cart.add(1, 2), 3));
  it('rate', () => assert.equal(cart.rate(), 19));
  it('table', () => assert.equal(cart.table(), 7));
  it('keeps', () => assert.equal(cart.keep(), 1));
  it('child', () => assert.notEqual(String(children.execSync('echo $TENON_MUTANT')).trim(), '4'));
  it('listens', () => new Promise((resolve, reject) => {
    const server = net.createServer().on('error', reject);
    server.listen('socket', () => cart.closes() ? server.close(resolve) : (fs.unlinkSync('socket'), fs.writeFileSync('listener', owner), resolve()));
    assert.ok(!fs.existsSync('listener') || String(fs.readFileSync('listener')) !== owner);
  }));
  it('stubs', () => { assert.ok(!assert.AssertionError.stub); if (!cart.restores() && !isJest) assert.AssertionError.stub = true });
  it('left out', () => assert.fail());
});
`

var cartImports = map[string]string{"fs": "fs", "net": "net", "assert": "assert", "children": "child_process", "threads": "worker_threads"}

// cartProject has the cart and its tests, as ES modules or as CommonJS.
func cartProject(t *testing.T, command string, isModule bool, more runnertest.Files) *runnertest.Project {
	program := strings.Fields(command)[0]
	kind, export, imports := "commonjs", "module.exports = cart;", "const cart = require('./cart.js');\n"
	if isModule {
		kind, export, imports = "module", "export default cart;", "import cart from './cart.js';\n"
	}
	for name, module := range cartImports {
		if isModule {
			imports += "import " + name + " from '" + module + "';\n"
		} else {
			imports += "const " + name + " = require('" + module + "');\n"
		}
	}
	files := runnertest.Files{
		"package.json": `{"type": "` + kind + `", "scripts": {"test": "` + command + `"}}`,
		"cart.js":      switchedCart + export,
		"a.test.js":    imports + "const isJest = typeof jest === 'object';\n" + cartTests,
	}
	maps.Copy(files, more)
	return runnertest.NewProject(t, files, "node").WithNodeModules(program)
}

// cartSession runs all of the cart's tests but the last.
type cartSession struct {
	*runnertest.Project
	session *runner.Session
	tests   []runner.Test
}

func openCart(p *runnertest.Project) cartSession {
	job := p.Job(runner.KindTest, "")
	job.Select.Units = []string{"a.test.js"}
	session, err := ecosystem.Open(job)
	p.Must(err)
	p.Cleanup(session.Close)
	s := cartSession{Project: p, session: session}
	for name := range strings.FieldsSeq("adds rate table keeps child listens stubs") {
		s.tests = append(s.tests, runner.Test{Unit: "a.test.js", Name: "cart (eu) > " + name})
	}
	return s
}

func (s cartSession) run(a runner.Attempt) runner.Result {
	s.Helper()
	a.Tests = s.tests
	result, err := s.session.Run(s.Context(), a)
	s.Must(err)
	return result
}

// expect runs a mutant, under which only the named test may fail.
func (s cartSession) expect(mutant int, failing string) runner.Result {
	s.Helper()
	var want []string
	for _, test := range s.tests {
		status := "passed"
		if test.Name == "cart (eu) > "+failing {
			status = "failed"
		}
		want = append(want, status+" a.test.js "+test.Name)
	}
	result := s.run(runner.Attempt{Mutant: mutant})
	runnertest.Expect(s.T, result, want...)
	return result
}

// processes counts those that have started runs.
func (s cartSession) processes() int {
	text, err := os.ReadFile(filepath.Join(s.Root, "runs"))
	s.Must(err)
	seen := map[string]bool{}
	for id := range strings.FieldsSeq(string(text)) {
		seen[id] = true
	}
	return len(seen)
}

func TestWarmRunnersTellMutantsApart(t *testing.T) {
	for name, c := range map[string]struct {
		command  string
		isModule bool
	}{
		"jest": {"jest", false}, "vitest": {"vitest --globals", true}, "vitest with require": {"vitest --globals", false},
		"mocha": {"mocha --exit a.test.js", false}, "mocha with modules": {"mocha --exit a.test.js", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := openCart(cartProject(t, c.command, c.isModule, nil))
			took := s.expect(noMutant, "").Took
			s.expect(wrongSum, "adds")
			s.expect(wrongAtLoad, "rate")
			s.expect(wrongWhenFirstAsked, "table")
			s.expect(wrongInChild, "child")
			for _, test := range s.run(runner.Attempt{Mutant: wrongSum, StopsEarly: true}).Tests {
				if test.Status == runner.Skipped || (test.Status == runner.Failed) != (test.Name == "cart (eu) > adds") {
					t.Errorf("after an early stop, %q is %s", test.Name, test.Status)
				}
			}
			runnertest.Same(t, len(s.run(runner.Attempt{Reordered: true}).Tests), len(s.tests))
			runnertest.Same(t, s.expect(harmless, "").Warm, true)
			runnertest.Same(t, s.processes(), 1)

			for _, mutant := range []int{leavesServer, harmless, spoilsLibrary, harmless} {
				s.expect(mutant, "")
			}
			runnertest.Same(t, s.run(runner.Attempt{Mutant: hangs, Timeout: took + 200*time.Millisecond}).TimedOut, true)
			runnertest.Same(t, s.expect(wrongSum, "adds").Warm, true)
		})
	}
}

func TestSetUpThatWouldKeepAMutantIsRunCold(t *testing.T) {
	for command, more := range map[string]runnertest.Files{
		"jest --globalSetup=./setup.js":   {"setup.js": "module.exports = () => {};"},
		"mocha -r ./cart.js a.test.js":    nil,
		"mocha -r ./fixture.js a.test.js": {"fixture.js": "exports.mochaGlobalSetup = () => {};"},
	} {
		t.Run(command, func(t *testing.T) {
			s := openCart(cartProject(t, command, false, more))
			runnertest.Same(t, s.expect(wrongAtLoad, "rate").Warm, false)
		})
	}
}
