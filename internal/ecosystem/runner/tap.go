package runner

import (
	"cmp"
	"fmt"
	"strings"
)

var (
	tapPoint     = Pattern(`^(not )?ok(?: +(\d+))?(?: +-)?(?: +(.*))?$`)
	tapPlan      = Pattern(`^1\.\.(\d+)(?:\s|$)`)
	tapDirective = Pattern(`(?i)(?:^|\s)#\s*(?:(skip|todo)\S*\s*(.*)|time=.*)$`)
	tapTiming    = Pattern(`\s+(?:\([\d.]+ ?m?s\)|in [\d.]+ ?m?s)$`)
)

type tapTest struct {
	name     string
	indent   int
	status   Status
	output   Tail
	children []*tapTest
	// isAssertion is set for a line inside a subtest that was not announced as a subtest itself.
	isAssertion bool
}

// tapReader reads the Test Anything Protocol from among a command's other output, one stream after another.
type tapReader struct {
	// tests holds those that no parent has claimed. Subtests are indented, and come before their parent.
	tests []*tapTest
	total int
	// planned and reported count the tests that are not indented.
	planned, reported int
	// certain is set by a plan or a numbered test; a bare "ok" could be any program's.
	certain bool
	inYAML  bool
	bailOut string
	// announced is the name of a subtest that has begun since the last test's line.
	announced string
}

func (t *tapReader) read(line string) {
	indent := 0
	for indent < len(line) && (line[indent] == ' ' || line[indent] == '\t') {
		indent++
	}
	text := line[indent:]
	switch {
	case t.inYAML && indent > 0 && text != "...":
		t.note(line)
	case indent > 0 && (text == "---" || text == "..."):
		t.inYAML = text == "---" && len(t.tests) > 0
	case HasAnyPrefix(text, "ok", "not ok"):
		t.inYAML = false
		t.readTestLine(text, indent)
	case strings.HasPrefix(line, "1.."):
		if m := tapPlan().FindStringSubmatch(line); m != nil {
			t.planned += min(Number(m[1]), MaxEntries)
			t.certain = true
		}
	case strings.HasPrefix(text, "Bail out!"):
		t.bailOut = text
	case strings.HasPrefix(text, "# Subtest"):
		t.announced = strings.TrimSpace(strings.TrimPrefix(text, "# Subtest:"))
	case strings.HasPrefix(text, "#"):
		t.note(strings.TrimSpace(text[1:]))
	}
}

// note adds a line to the output of the latest test, if that failed.
func (t *tapReader) note(text string) {
	if last := len(t.tests) - 1; last >= 0 && t.tests[last].status == Failed {
		t.tests[last].output.AddLine(text)
	}
}

// readTestLine reads a line that begins with "ok" or "not ok". The deeper tests just before it become its subtests.
func (t *tapReader) readTestLine(text string, indent int) {
	m := tapPoint().FindStringSubmatch(text)
	if m == nil || t.total > MaxEntries {
		return
	}
	if m[2] == "" && strings.Contains(text, "\t") {
		return // a tool's summary, such as "ok" and a package's name
	}
	test := &tapTest{name: m[3], indent: indent, status: Passed}
	if m[1] != "" {
		test.status = Failed
	}
	if d := tapDirective().FindStringSubmatch(test.name); d != nil {
		test.name = strings.TrimSuffix(test.name, d[0])
		if d[1] != "" {
			test.status = Skipped
			test.output.Add(d[2])
		}
	}
	test.name = tapTiming().ReplaceAllString(strings.TrimSpace(test.name), "")
	test.name = strings.ReplaceAll(test.name, `\#`, "#")
	test.name = FirstPart(cmp.Or(test.name, strings.TrimSpace("test "+m[2])), 1000)
	first := len(t.tests)
	for first > 0 && t.tests[first-1].indent > indent {
		first--
	}
	test.isAssertion = indent > 0 && first == len(t.tests) && (t.announced == "" || !strings.HasPrefix(m[3], t.announced))
	t.announced = ""
	test.adopt(t.tests[first:])
	t.tests = append(t.tests[:first], test)
	t.total++
	t.certain = t.certain || m[2] != ""
	if indent == 0 {
		t.reported++
	}
}

// adopt takes in a test's subtests. Its assertions count only as part of it: their names repeat, and shift as others are added.
func (test *tapTest) adopt(inner []*tapTest) {
	for _, child := range inner {
		switch {
		case !child.isAssertion, child.status == Skipped, child.status == Failed && test.status == Passed:
			test.children = append(test.children, child)
		case child.status == Failed:
			test.output.AddLine(child.name + "\n" + child.output.String())
		}
	}
}

// addTo hands over what was read, if it was TAP.
func (t *tapReader) addTo(r *Results, unit string) {
	if !t.certain {
		return
	}
	r.ByTest = true
	namer := r.Namer()
	var add func(test *tapTest, unit, parent, prefix string)
	add = func(test *tapTest, unit, parent, prefix string) {
		name := namer.Name(unit, prefix+test.name)
		r.Add(Test{Unit: unit, Name: name, Parent: parent, File: r.Existing(".", unit), Status: test.status, Output: test.output.String()})
		for _, child := range test.children {
			add(child, unit, name, name+" > ")
		}
	}
	for _, test := range t.tests {
		// A runner of many files reports each as a test.
		if file := r.Existing(r.Dir, test.name); strings.Contains(file, "test") {
			add(test, file, "", "")
		} else {
			add(test, unit, "", "")
		}
	}
	switch {
	case t.bailOut != "":
		r.AddBroken(Breakage{Unit: unit, Output: t.bailOut})
	case t.reported < t.planned:
		r.AddBroken(Breakage{Unit: unit, Output: fmt.Sprintf("%d tests were planned, and %d reported", t.planned, t.reported)})
	}
}
