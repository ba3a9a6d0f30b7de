package runner

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
)

const junitReport = `<?xml version="1.0" encoding="ISO-8859-1"?>
<testsuites><testsuite name="cart">
<testcase name="adds"/>
<testcase name="totals" file="cart.rb" line="3"><failure message="wanted 42">` + "\x1b" + `trace</failure></testcase>
<testcase name="later"><skipped/></testcase>
</testsuite></testsuites>
`

func TestComplaintsKeepTheirTextWhenTheyMove(t *testing.T) {
	for printed, want := range map[string]Complaint{
		"a.go:3:7: x is unused, see b.go:9:1 (unused)":                 {"svc/a.go", 3, "x is unused, see b.go (unused)"},
		"/tree/svc/a.py:4: error: Name already defined on line 2":      {"svc/a.py", 4, "error: Name already defined on line"},
		"F401 [*] `os` imported but unused\n --> a.py:1:8":             {"svc/a.py", 1, "F401 [*] `os` imported but unused"},
		"[ERROR] /tree/A.java:[5,9] no\n[ERROR] /tree/A.java:[5,9] no": {"A.java", 5, "no"},
		"12:30:01 starting\nWould reformat: a.py":                      {"svc/a.py", 0, "is not formatted"},
	} {
		p := newPlace("/tree", "svc", "")
		p.Tree = fstest.MapFS{"svc/a.go": {}, "svc/a.py": {}, "A.java": {}}
		reader := NewComplaintReader(p)
		EachLine(strings.NewReader(printed), reader.Read)
		same(t, reader.Sorted(), []Complaint{want})
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
