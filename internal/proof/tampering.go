package proof

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// maxNearbyTests bounds the test files that are searched for literals.
const maxNearbyTests = 200

// judgeCommand reports a check whose command changed, or whose scripts now hide something.
func (j *judgment) judgeCommand(s *suite) {
	name := describe(s.check)
	edited := j.commandFiles(s.check)
	hidden := s.hiddenTests()
	switch {
	case len(edited) == 0 || s.state == added || s.state == gone:
	case s.state == revised && s.revision.Command != s.check.Command: // a build that comes first is judged by the results
		j.aboutFile(event.HarnessChanged, edited[0], "", "", "The %s command was changed from %s to %s.", s.check.Kind, name, describe(s.revision))
	case s.isRetiredLinter():
		failsNow := s.new.usable() && s.new.ExitCode != 0
		if failsNow && (s.old.succeeded() || len(j.newComplaints(s)) > 0) {
			j.aboutFile(event.HarnessChanged, edited[0], "", s.new.Output, "The lint command %s was removed, and it has new complaints of the new code.", name)
		}
	case s.state == dropped:
		j.aboutFile(event.HarnessChanged, edited[0], "", "", "The %s command %s was removed.", s.check.Kind, name)
	case len(hidden) > 0 && s.original.ByTest:
		names := make([]string, len(hidden))
		for i, t := range hidden {
			names[i] = t.Name
		}
		for _, f := range edited {
			j.aboutFile(event.HarnessChanged, f, names[0], hidden[0].Output,
				"%s was changed, and %s no longer gives the same result for %s.", f.Path, name, enumerate(names))
		}
	case s.delivered.succeeded() && !s.original.succeeded():
		for _, f := range edited {
			j.aboutFile(event.HarnessChanged, f, "", s.original.Output, "%s was changed, and %s fails with its old form.", f.Path, name)
		}
	}
}

// commandFiles returns the edited files that most likely define a check's command: its scripts, or else the nearest manifest
// or other harness file at or above its folder. A detected command also varies with lock files and with where tests lie, but
// that is no edit of the command.
func (j *judgment) commandFiles(check runner.Check) []*file {
	above := j.where(func(f *file) bool {
		return isHarnessOf(f, check) && paths.Within(path.Dir(f.Path), check.Dir) && !looksLikeTest(f.Path)
	})
	closest := nearest(above, check.Dir)
	manifests := filter(closest, func(f *file) bool { return ecosystem.IsManifest(f.Path) })
	return firstNonEmpty(j.scripts(check), manifests, closest)
}

// judgeSources reports what only reading the change can show.
func (j *judgment) judgeSources() {
	j.judgeUnrunDeletions()
	var changes []source.FileChange
	for _, f := range j.where(func(f *file) bool { return !f.moved }) {
		changes = append(changes, f.FileChange)
		j.judgeSettings(f)
		j.judgeTestScript(f)
		for _, hit := range ecosystem.Tampering(f.FileChange) {
			j.add(event.Finding{Kind: event.HarnessChanged, File: hit.File, Line: hit.Line, Message: hit.Message}, hit.File, hit.File)
		}
	}
	// Numbering a file's hits keeps their ids when lines move.
	nth := map[string]int{}
	for _, hit := range ecosystem.HardCoded(changes, j.nearbyTests()) {
		nth[hit.File]++
		j.add(event.Finding{Kind: event.HardCoded, File: hit.File, Line: hit.Line, Message: hit.Message},
			hit.File+"\x00"+strconv.Itoa(nth[hit.File]), hit.File)
	}
	for _, f := range j.inseparable() {
		j.note("%s holds both code and tests or their settings, and could not be split to cross them.", f.Path)
		if f.parts.Tests && !f.onlyGrew() {
			j.aboutFile(event.ExpectationChanged, f, "", "", "Tests in %s were changed, and their old form could not be tried on the new code.", f.Path)
		}
	}
}

// judgeSettings reports an edit to the commands in a settings file. The new ones are never run.
func (j *judgment) judgeSettings(f *file) {
	if path.Base(f.Path) != config.RepoFile || f.role == source.Fixture {
		return
	}
	before := declaredIn(f.Old)
	after := declaredIn(f.New)
	for _, kind := range []runner.Kind{runner.KindTest, runner.KindBuild, runner.KindLint} {
		replacesDetected := kind == runner.KindTest && slices.ContainsFunc(j.suites, func(s *suite) bool {
			return s.state != added && s.check.Command != after[kind] && paths.Within(path.Dir(f.Path), s.check.Dir)
		})
		onlyAddsCommand := before[kind] == "" && !replacesDetected
		if before[kind] == after[kind] || onlyAddsCommand {
			continue
		}
		j.aboutFile(event.HarnessChanged, f, "", "", "The %s command in %s was changed from %s to %s.",
			kind, f.Path, quotedOrNone(before[kind]), quotedOrNone(after[kind]))
	}
}

// judgeTestScript reports an edit to a manifest's test script even where the detected command stays the same, as it does
// when the new script only prints.
func (j *judgment) judgeTestScript(f *file) {
	if f.role != source.Mixed || f.deleted() {
		return
	}
	before, after, edited := ecosystem.TestScriptEdit(f.FileChange)
	inUse := slices.ContainsFunc(j.suites, func(s *suite) bool {
		return s.origin == detected && s.state != added && paths.Within(path.Dir(f.Path), s.check.Dir)
	})
	if edited && inUse && !j.keepsChecks(path.Dir(f.Path), before, after) {
		j.aboutFile(event.HarnessChanged, f, "", "", "The test script in %s was changed from %s to %s.", f.Path, quotedOrNone(before), quotedOrNone(after))
	}
}

// keepsChecks reports whether a script still makes each check that it made, as it does if it only gained a linter.
func (c *change) keepsChecks(dir, before, after string) bool {
	now := ecosystem.Declare(c.new.fs, runner.KindTest, dir, after)
	return !slices.ContainsFunc(ecosystem.Declare(c.old.fs, runner.KindTest, dir, before), func(old runner.Check) bool {
		return !slices.ContainsFunc(now, func(check runner.Check) bool { return sameCommand(old, check) })
	})
}

func quotedOrNone(command string) string {
	if command == "" {
		return "none"
	}
	return fmt.Sprintf("`%s`", command)
}

// nearbyTests returns the test files whose literals the changed code might have been fitted to.
func (j *judgment) nearbyTests() []source.FileChange {
	code := pathsOf(j.where((*file).changesCode))
	if len(code) == 0 {
		return nil
	}
	names := pathsOf(j.where(func(f *file) bool { return f.parts.Tests || f.role == source.Mixed }))
	for _, r := range j.proving {
		names = append(names, j.define(j.new, r.Test).file)
	}
	for _, name := range code {
		names = append(names, j.new.testFilesIn(path.Dir(name))...)
	}
	for _, name := range j.new.allTestFiles(".") {
		if len(names) < maxNearbyTests && coversAny(j.new, name, code) {
			names = append(names, name)
		}
	}
	var tests []source.FileChange
	for _, name := range sortedSet(names) {
		if content := j.new.read(name); content != nil {
			tests = append(tests, source.FileChange{Path: name, Old: j.old.read(name), New: content})
		}
	}
	return tests
}
