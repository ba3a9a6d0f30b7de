package proof

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// result is a test's result in one check.
type result struct {
	suite *suite
	runner.Test
}

type resultKey struct {
	suite *suite
	testKey
}

func (r result) key() resultKey { return resultKey{r.suite, keyOf(r.Test)} }

// lineage knows which new test each old test became, through renames and moves, also from one check to another.
type lineage struct {
	*change
	successors, predecessors map[resultKey]result
}

// testsBefore returns the old tests in scope. Those that ran only on the new code, because the old code did not build or
// could not be set up, have no status.
func (s *suite) testsBefore() []runner.Test {
	var tests []runner.Test
	if s.old.usable() {
		tests = slices.Clone(s.old.Tests)
	}
	for _, t := range s.oldTests.tests() {
		if !s.old.usable() || s.old.status(t) == "" {
			t.Status = ""
			tests = append(tests, t)
		}
	}
	return filter(tests, func(t runner.Test) bool { return s.inScope(t.Unit) })
}

func (s *suite) wasParent(t runner.Test) bool { return s.old.isParent(t) || s.oldTests.isParent(t) }

func (s *suite) ranBefore(t runner.Test) bool { return s.old.ran(t) || s.oldTests.ran(t) }

// newLineage links each old test to the new one that it became. Tests with the same name are linked first, and the rest by ever
// looser likeness.
func newLineage(c *change, suites []*suite) *lineage {
	l := &lineage{change: c, successors: map[resultKey]result{}, predecessors: map[resultKey]result{}}
	var missing, appeared []result
	for _, s := range suites {
		for _, t := range s.testsBefore() {
			if now, ok := s.new.find(keyOf(t)); ok {
				l.link(result{s, t}, result{s, now})
			} else {
				missing = append(missing, result{s, t})
			}
		}
		for _, t := range s.new.tests() {
			if _, ok := l.predecessor(result{s, t}); !ok {
				appeared = append(appeared, result{s, t})
			}
		}
	}
	if len(missing) > 0 {
		for _, identity := range []func(definition, result) string{bodyAndRow, bodyAlone, nameAndFile, rowOfSameTest} {
			l.match(missing, appeared, identity)
		}
		l.match(filter(missing, l.hadNoRows), filter(appeared, l.isParameterRow), sameDefinition)
		l.followRandomRows(missing, appeared)
	}
	return l
}

// bodyAndRow recognises a test that was renamed or moved, and its subtests with it.
func bodyAndRow(d definition, r result) string {
	if !d.found() {
		return ""
	}
	return d.Body + "\x00" + d.row(r.Name)
}

// bodyAlone recognises rows whose names come from outside the test's body, such as a data file.
func bodyAlone(d definition, _ result) string { return d.Body }

// nameAndFile recognises a moved test whose source cannot be read. Its old form still has to pass.
func nameAndFile(d definition, r result) string {
	if d.found() {
		return ""
	}
	return r.Name + "\x00" + path.Base(d.file)
}

// rowOfSameTest recognises a row that took another's place in a table. Its old form still has to pass.
func rowOfSameTest(d definition, r result) string {
	if d.row(r.Name) == "" {
		return ""
	}
	return sameDefinition(d, r)
}

// sameDefinition recognises a test that was given parameters. Its old form still has to pass.
func sameDefinition(d definition, _ result) string {
	if !d.found() {
		return ""
	}
	return d.file + "\x00" + d.Name
}

// hadNoRows reports whether an old test was reported without a subtest or parameters.
func (l *lineage) hadNoRows(before result) bool {
	return l.define(l.old, before.Test).row(before.Name) == ""
}

// isParameterRow reports whether a new test is one set of parameters of its definition.
func (l *lineage) isParameterRow(after result) bool {
	return strings.HasPrefix(l.define(l.new, after.Test).row(after.Name), "[")
}

// match links, one to one, the tests without a link that have the same identity. An empty identity matches nothing.
func (l *lineage) match(missing, appeared []result, identity func(definition, result) string) {
	type slot struct {
		identity string
		parent   bool
	}
	waiting := map[slot][]result{}
	for _, r := range appeared {
		if _, linked := l.predecessor(r); !linked {
			at := slot{identity(l.define(l.new, r.Test), r), r.suite.new.isParent(r.Test)}
			waiting[at] = append(waiting[at], r)
		}
	}
	for _, r := range missing {
		if _, linked := l.successor(r); linked {
			continue
		}
		at := slot{identity(l.define(l.old, r.Test), r), r.suite.wasParent(r.Test)}
		if queue := waiting[at]; at.identity != "" && len(queue) > 0 {
			l.link(r, queue[0])
			waiting[at] = queue[1:]
		}
	}
}

// followRandomRows finds successors for rows that are named anew in each run, as after random bytes. The old tests gave two sets
// of them, on the old code and on the new, and the first set has taken all the new rows.
func (l *lineage) followRandomRows(missing, appeared []result) {
	renamed := map[string][]result{}
	for _, r := range appeared {
		if before, _ := l.predecessor(r); before.Status != "" {
			identity := rowOfSameTest(l.define(l.new, r.Test), r)
			renamed[identity] = append(renamed[identity], r)
		}
	}
	for _, r := range missing {
		if _, linked := l.successor(r); linked || r.Status != "" {
			continue
		}
		identity := rowOfSameTest(l.define(l.old, r.Test), r)
		if queue := renamed[identity]; identity != "" && len(queue) > 0 {
			l.successors[r.key()] = queue[0]
			renamed[identity] = queue[1:]
		}
	}
}

func (l *lineage) link(before, after result) {
	l.successors[before.key()] = after
	l.predecessors[after.key()] = before
}

func (l *lineage) successor(before result) (result, bool) {
	after, ok := l.successors[before.key()]
	return after, ok
}

func (l *lineage) predecessor(after result) (result, bool) {
	before, ok := l.predecessors[after.key()]
	return before, ok
}

// rewritten reports whether a test of the new tree is new, or has another body than it had.
func (l *lineage) rewritten(after result) bool {
	now := l.define(l.new, after.Test)
	f := l.byPath[now.file]
	if f == nil || f.moved {
		return false
	}
	before, ok := l.predecessor(after)
	if !ok {
		before = after
	}
	then := l.define(l.old, before.Test)
	return !now.found() || !then.found() || now.Body != then.Body
}
