package proof

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/proof/strength"
)

const (
	// maxLossFiles bounds the files of code that get probes for the old tests.
	maxLossFiles = 100
	// escapeWords can keep a test's checks from running or from failing it, although they only add to it.
	escapeWords = "return try catch except rescue recover suppress if unless || or continue break"
)

// lossOf finds the old tests from which the change may have taken something, and the code that they may run. It returns nil if
// there are none.
func (b *studyBuilder) lossOf(checks []*strength.Check) *strength.Loss {
	loss := &strength.Loss{Successors: map[*strength.Test]*strength.Test{}}
	var testFiles []string
	cutDown := b.where(b.lostSharedCode)
	for _, now := range checks {
		s := b.suiteOf[now]
		check := &strength.Check{Dir: now.Dir, Took: now.Took, IsWarm: now.IsWarm}
		b.suiteOf[check] = s
		loss.Checks = append(loss.Checks, check)
		for _, test := range filter(s.oldTests.tests(), func(test runner.Test) bool { return test.Parent == "" && test.Status == runner.Passed }) {
			after, remains := b.successor(result{s, test})
			if remains && !b.mayHaveLost(test, after, cutDown) {
				continue
			}
			old := &strength.Test{Test: test, Check: check, Definition: b.definitionOf(b.old, test)}
			at := slices.IndexFunc(now.Tests, func(t *strength.Test) bool { return keyOf(t.Test) == keyOf(after.Test) })
			if remains && at < 0 {
				continue
			} else if remains {
				loss.Successors[old] = now.Tests[at]
			}
			check.Tests = append(check.Tests, old)
			testFiles = append(testFiles, old.Definition.File)
			if !s.byTest() {
				testFiles = append(testFiles, pathsOf(cutDown)...)
				for _, f := range cutDown {
					old.Definition.FileText += string(f.Old)
				}
			}
		}
	}
	for _, name := range b.codeRunBy(sortedSet(testFiles)) {
		loss.Code = append(loss.Code, ecosystem.Dialects().Read(name, b.new.read(name)))
	}
	if len(loss.Code) == 0 {
		return nil
	}
	return loss
}

// mayHaveLost reports whether a test that remains was changed by more than additions, or uses one of the files that were.
func (b *studyBuilder) mayHaveLost(before runner.Test, after result, cutDown []*file) bool {
	if !after.suite.byTest() {
		return len(cutDown) > 0
	}
	then := b.define(b.old, before)
	now := b.define(b.new, after.Test)
	if then.found() && now.found() && !onlyAdds(then.Body, now.Body) {
		return true
	}
	return slices.ContainsFunc(cutDown, func(f *file) bool {
		return f.Path == then.file || f.role != source.Test && coversAny(b.old, then.file, []string{f.Path}) ||
			ecosystem.RunnerOf(after.suite.check).Packages && len(b.old.definitions(f.Path)) == 0 && path.Dir(f.Path) == before.Unit
	})
}

// onlyAdds reports whether a test's new body has all the words of the old in order, and adds none that could disarm it.
func onlyAdds(before, after string) bool {
	rest := strings.Fields(before)
	for word := range strings.FieldsSeq(after) {
		switch {
		case len(rest) > 0 && word == rest[0]:
			rest = rest[1:]
		case source.OneOf(word, escapeWords) && strings.Trim(strings.Join(rest, ""), "});") != "":
			return false
		}
	}
	return len(rest) == 0
}

// lostSharedCode reports whether a file of tests or helpers lost a line that is no part of a test, such as one of a table.
func (b *studyBuilder) lostSharedCode(f *file) bool {
	if !f.parts.Tests || f.added() || f.deleted() || ecosystem.Dialects().Of(f.Path) == nil {
		return false
	}
	byTest := slices.ContainsFunc(b.suites, (*suite).byTest)
	return byTest && !source.LinesWithin(sharedCode(b.old, f, f.Old), sharedCode(b.new, f, f.New)) || !byTest && !f.onlyGrew()
}

// sharedCode gives the lines of one tree's form of a test file that belong to no test, and do more than set the scene.
func sharedCode(in *tree, f *file, content []byte) []byte {
	if f.role == source.Mixed {
		content = ecosystem.InlineTests(f.Path, content)
	}
	lines := bytes.Split(content, []byte("\n"))
	for _, def := range in.definitions(f.Path) {
		clear(lines[min(def.Line-1, len(lines)):min(def.EndLine, len(lines))])
	}
	isIdle := func(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 || mutant.IsSetting(string(line)) }
	return bytes.Join(slices.DeleteFunc(lines, isIdle), []byte("\n"))
}

// codeRunBy lists the files of code that old test files are about, and then those in the same folders.
func (c *change) codeRunBy(testFiles []string) []string {
	if len(testFiles) == 0 {
		return nil
	}
	var code []string
	_ = fs.WalkDir(c.new.fs, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is not run
		if err == nil && entry.Type().IsRegular() && ecosystem.Dialects().Of(name) != nil && ecosystem.IsCode(name) {
			code = append(code, name)
		}
		return nil
	})
	var covered []string
	for _, testFile := range testFiles {
		covered = append(covered, ecosystem.Covered(testFile, c.old.read(testFile), code)...)
	}
	covered = sortedSet(covered)
	nearby := filter(code, func(name string) bool {
		return !memberOf(covered)(name) && slices.ContainsFunc(covered, func(other string) bool {
			return path.Ext(other) == path.Ext(name) && paths.Within(path.Dir(other), name)
		})
	})
	all := slices.Concat(covered, nearby)
	if len(all) == 0 { // the tests know the code by its package's name
		all = filter(code, func(name string) bool { return path.Ext(name) == path.Ext(testFiles[0]) })
	}
	return all[:min(len(all), maxLossFiles)]
}
