package runner

import (
	"io"
	"strings"
	"testing"
)

func fuzzPlace() place {
	p := newPlace("/tree", ".", "/scratch")
	p.tree = files{"go.mod": goMod, "a_test.go": "func TestA(", "src/lib.rs": ""}.tree()
	return p
}

// fuzzReader checks that whatever is read, each test has a status, a bounded output and a name of its own.
func fuzzReader(f *testing.F, seed string, read func(*results, io.Reader)) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		found := newResults(fuzzPlace())
		read(found, strings.NewReader(text))
		if text == seed && len(found.tests) == 0 {
			t.Error("no test was read from the seed")
		}
		seen := map[testKey]bool{}
		for _, test := range found.tests {
			key := testKey{test.Unit, test.Name}
			if seen[key] || len(test.Output) > maxMessage || test.Status != Passed && test.Status != Failed && test.Status != Skipped {
				t.Errorf("got %+v", test)
			}
			seen[key] = true
		}
	})
}

func FuzzGo(f *testing.F) {
	fuzzReader(f, `/tree
{"Action":"run","Package":"example.com/shop","Test":"TestA/b"}
{"Action":"output","Package":"example.com/shop","Test":"TestA/b","Output":"--- PASS: TestA/b\n"}
{"Action":"pass","Package":"example.com/shop","Test":"TestA/b"}
FAIL	example.com/shop/b [build failed]`, (*results).readGo)
}

func FuzzCargo(f *testing.F) {
	fuzzReader(f, `/tree
{"reason":"compiler-artifact","executable":"/tree/t/a-1","target":{"name":"a","kind":["lib"],"src_path":"/tree/src/lib.rs"}}
     Running unittests src/lib.rs (t/a-1)
running 2 tests
test m::a ... FAILED
---- m::a stdout ----
test result: FAILED
   Doc-tests a
test src/lib.rs - f (line 3) ... `, (*results).readCargo)
}

func FuzzRecords(f *testing.F) {
	fuzzReader(f, `{"unit":"/tree/a.js","status":"opened"}
{"id":"1","unit":"/tree/a.js","name":"a","status":"running"}
{"id":"2","parent":"1","unit":"/tree/a.js","name":"a","status":"passed"}`, (*results).readRecords)
}

func FuzzJUnit(f *testing.F) {
	fuzzReader(f, junitReport, func(r *results, in io.Reader) { r.readJUnit(in, ".", ".") })
}

func FuzzConsole(f *testing.F) {
	fuzzReader(f, "1..3\n  ok 1 - a\nnot ok 1 - b # TODO\n  ---\n  x: 1\n  ...\n<testsuite>\n</testsuite>\na_test.go:1:2: x\n --> src/lib.rs:1:1\nBail out!",
		func(r *results, in io.Reader) {
			c := &console{tap: &tapReader{}, complaints: newComplaintReader(r.place)}
			eachLine(in, c.read)
			c.tap.addTo(r, ".")
		})
}

// FuzzCommand checks that a command which the shell accepts is still accepted once it has been made to report.
func FuzzCommand(f *testing.F) {
	f.Add("cd a && A=1 env B=2 go test -v ./... | tail; npm test -- x", "test: a\n\t$(X) mvn test\nX = npx")
	f.Add("make test && gradle --console plain test", "jest || true")
	f.Fuzz(func(t *testing.T, command, script string) {
		tree := files{"Makefile": script, "package.json": testScript(script), "go.work": script, "pnpm-workspace.yaml": script, "go.mod": script, "a_test.go": ""}.tree()
		Detect(tree)
		Declare(tree, KindTest, ".", command)
		if _, err := parseShell(command); err != nil || containsAny(command, "\\", "`", "\x00", "\r") {
			return
		}
		x := newExecution(Job{Root: "/tree", Check: Check{Command: command}})
		changed := applyEdits(command, x.instrument())
		if _, err := parseShell(changed); err != nil {
			t.Errorf("%q became %q: %v", command, changed, err)
		}
	})
}
