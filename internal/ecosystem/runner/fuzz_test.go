package runner

import (
	"io"
	"strings"
	"testing"
	"testing/fstest"
)

func fuzzPlace() Place {
	p := newPlace("/tree", ".", "/scratch")
	p.Tree = fstest.MapFS{"a_test.go": {}, "src/lib.rs": {}}
	return p
}

// fuzzReader checks that whatever is read, each test has a status, a bounded output and a name of its own.
func fuzzReader(f *testing.F, seed string, read func(*Results, io.Reader)) {
	f.Add(seed)
	f.Fuzz(func(t *testing.T, text string) {
		found := Table(nil).newResults(fuzzPlace())
		read(found, strings.NewReader(text))
		if text == seed && len(found.Tests) == 0 {
			t.Error("no test was read from the seed")
		}
		seen := map[testKey]bool{}
		for _, test := range found.Tests {
			key := testKey{test.Unit, test.Name}
			if seen[key] || len(test.Output) > MaxMessage || test.Status != Passed && test.Status != Failed && test.Status != Skipped {
				t.Errorf("got %+v", test)
			}
			seen[key] = true
		}
	})
}

func FuzzRecords(f *testing.F) {
	fuzzReader(f, `{"unit":"/tree/a.js","status":"opened"}
{"id":"1","unit":"/tree/a.js","name":"a","status":"running"}
{"id":"2","parent":"1","unit":"/tree/a.js","name":"a","status":"passed"}`, (*Results).readRecords)
}

func FuzzJUnit(f *testing.F) {
	fuzzReader(f, junitReport, func(r *Results, in io.Reader) { r.ReadJUnit(in, ".", ".") })
}

func FuzzConsole(f *testing.F) {
	fuzzReader(f, "1..3\n  ok 1 - a\nnot ok 1 - b # TODO\n  ---\n  x: 1\n  ...\n<testsuite>\n</testsuite>\na_test.go:1:2: x\n --> src/lib.rs:1:1\nBail out!",
		func(r *Results, in io.Reader) {
			c := Table{}.newConsole()
			c.tap = &tapReader{}
			c.complaints = NewComplaintReader(r.Place)
			EachLine(in, c.read)
			c.tap.addTo(r, ".")
		})
}
