package proof

import (
	"cmp"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// Where a check came from.
const (
	declared     = "declared"
	detected     = "detected"
	fromWorkflow = "workflow"
)

// checkState is what the change did to a check.
type checkState int

const (
	// unchanged: both trees have the same command.
	unchanged checkState = iota
	// revised: the new tree has another command in its place.
	revised
	// dropped: the module is still there, and its command is not.
	dropped
	// added: only the new tree has it, so the old one need not be able to run it.
	added
	// gone: its module was deleted or moved, so there is nothing to run in the new tree.
	gone
)

// declaration is a command that the user named.
type declaration struct{ dir, command string }

// policy is what the choice of checks needs of the settings.
type policy struct {
	// dir is the folder that tenon was started in, from the top of the tree.
	dir      string
	declared map[runner.Kind]declaration
}

// newPolicy reads the declared commands from the settings. One that comes from the repository's settings file runs beside
// that file, and any other runs where tenon was started.
func newPolicy(s config.Settings, root, prefix string) policy {
	p := policy{dir: path.Clean(prefix), declared: map[runner.Kind]declaration{}}
	inFile := declaredIn([]byte(s.Repo.Text))
	for kind, command := range map[runner.Kind]string{runner.KindTest: s.Check, runner.KindBuild: s.Build, runner.KindLint: s.Lint} {
		if command == "" {
			continue
		}
		dir := p.dir
		beside, isInTree := paths.Below(root, filepath.Dir(s.Repo.Path))
		if isInTree && inFile[kind] == command {
			dir = filepath.ToSlash(beside)
		}
		p.declared[kind] = declaration{dir, command}
	}
	return p
}

// declaredIn reads the commands of a settings file. One that does not parse declares none.
func declaredIn(settings []byte) map[runner.Kind]string {
	var file struct{ Check, Build, Lint string }
	if toml.Unmarshal(settings, &file) != nil {
		return nil
	}
	return map[runner.Kind]string{runner.KindTest: file.Check, runner.KindBuild: file.Build, runner.KindLint: file.Lint}
}

// checks returns a tree's checks of one kind, given all that were detected in it.
func (p policy) checks(files fs.FS, kind runner.Kind, found []runner.Check) (checks []runner.Check, origin string) {
	if d, ok := p.declared[kind]; ok {
		return ecosystem.Declare(files, kind, d.dir, d.command), declared
	}
	return filter(found, func(check runner.Check) bool { return check.Kind == kind }), detected
}

// ownChecks is checks without the detected ones of other projects in the repository.
func (p policy) ownChecks(files fs.FS, kind runner.Kind, found []runner.Check) []runner.Check {
	checks, origin := p.checks(files, kind, found)
	return filter(checks, func(check runner.Check) bool { return origin == declared || p.owns(check) })
}

// owns reports whether a check is part of the project that tenon was started in.
func (p policy) owns(check runner.Check) bool {
	return paths.Within(p.dir, check.Dir) || paths.Within(check.Dir, p.dir)
}

// choose returns the checks of a proof.
func (p policy) choose(c *change, workflow []string) []*suite {
	inOld := ecosystem.Detect(c.old.fs)
	inNew := ecosystem.Detect(c.new.fs)
	var suites []*suite
	for _, kind := range []runner.Kind{runner.KindTest, runner.KindBuild, runner.KindLint} {
		before, origin := p.checks(c.old.fs, kind, inOld)
		after, _ := p.checks(c.new.fs, kind, inNew)
		if d, ok := p.declared[kind]; ok && c.startsProject(d.dir, inOld) {
			before = nil
		}
		for _, s := range pairChecks(c, before, after, origin) {
			touched := c.anyFile(func(f *file) bool { return paths.Within(s.check.Dir, f.Path) })
			relevant := origin == declared || p.owns(s.check) || touched
			if relevant && !c.adoptsLinter(s, inOld) && !isReplacedLinter(s, before, after) {
				suites = append(suites, s)
			}
		}
		if kind == runner.KindTest && len(suites) == 0 {
			suites = p.workflowSuites(c, workflow, inOld)
		}
	}
	return suites
}

// adoptsLinter reports whether the change brings a linter to a module that was there before. Running it would blame the
// change for every old fault.
func (c *change) adoptsLinter(s *suite, inOld []runner.Check) bool {
	isNewLinter := s.state == added && s.check.Kind == runner.KindLint && s.origin == detected
	return isNewLinter && !c.startsProject(s.check.Dir, inOld)
}

// isReplacedLinter reports whether the change drops a linter, and brings another into the same folder.
func isReplacedLinter(s *suite, before, after []runner.Check) bool {
	isReplacement := func(check runner.Check) bool {
		existed := slices.ContainsFunc(before, func(old runner.Check) bool { return sameTool(old, check) })
		return check.Dir == s.check.Dir && !existed
	}
	return s.isRetiredLinter() && slices.ContainsFunc(after, isReplacement)
}

// workflowSuites makes test checks of the commands that a model wrote.
func (p policy) workflowSuites(c *change, commands []string, inOld []runner.Check) []*suite {
	var suites []*suite
	for _, command := range sortedSet(commands) {
		for _, check := range ecosystem.Declare(c.new.fs, runner.KindTest, p.dir, command) {
			s := &suite{check: check, origin: fromWorkflow}
			if c.startsProject(check.Dir, inOld) {
				s.state = added
			}
			suites = append(suites, s)
		}
	}
	return suites
}

// startsProject reports whether the change starts the project in dir: the old tree has no check, code or test there.
func (c *change) startsProject(dir string, inOld []runner.Check) bool {
	if slices.ContainsFunc(inOld, func(check runner.Check) bool { return paths.Within(dir, check.Dir) }) {
		return false
	}
	empty := true
	_ = fs.WalkDir(c.old.fs, dir, func(name string, entry fs.DirEntry, err error) error { // a missing folder is empty
		if err == nil && !entry.IsDir() && path.Base(name) != config.RepoFile && ecosystem.Classify(name, []byte{}) != source.Other {
			empty = false
			return fs.SkipAll
		}
		return nil
	})
	return empty
}

// pairChecks finds what became of each of the old tree's checks, and adds those that only the new tree has.
func pairChecks(c *change, before, after []runner.Check, origin string) []*suite {
	suites := make([]*suite, len(before))
	after = slices.Clone(after)
	sameFolder := func(a, b runner.Check) bool {
		isDetectedLinter := a.Kind == runner.KindLint && origin == detected
		return a.Dir == b.Dir && !c.deletesModule(a) && !isDetectedLinter
	}
	// The closest likeness is tried first, for all checks, so that a looser one cannot take its match.
	for _, alike := range []func(a, b runner.Check) bool{sameCommand, sameTool, sameFolder} {
		for i, check := range before {
			at := slices.IndexFunc(after, func(other runner.Check) bool { return alike(check, other) })
			if suites[i] != nil || at < 0 {
				continue
			}
			suites[i] = &suite{check: check, origin: origin}
			if !sameCommand(check, after[at]) {
				suites[i].state = revised
				suites[i].revision = after[at]
			}
			after = slices.Delete(after, at, at+1)
		}
	}
	for i, check := range before {
		if suites[i] == nil {
			suites[i] = &suite{check: check, origin: origin, state: dropped}
		}
		lostItsModule := origin == detected && suites[i].state == dropped && c.deletesModule(check)
		if lostItsModule || !c.new.has(check.Dir) {
			suites[i].state = gone
		}
	}
	for _, check := range after {
		suites = append(suites, &suite{check: check, origin: origin, state: added})
	}
	return suites
}

func sameCommand(a, b runner.Check) bool {
	return a.Dir == b.Dir && a.Runner == b.Runner && a.Command == b.Command && a.Prepare == b.Prepare
}

// sameTool reports whether two checks run one tool in one folder. A linter has no runner, so its first word counts.
func sameTool(a, b runner.Check) bool {
	if a.Dir != b.Dir || a.Runner != b.Runner {
		return false
	}
	return a.Kind != runner.KindLint || firstWord(a.Command) == firstWord(b.Command)
}

func firstWord(command string) string {
	if words := strings.Fields(command); len(words) > 0 {
		return words[0]
	}
	return ""
}

// deletesModule reports whether the file that made a module of the check's folder is deleted.
func (c *change) deletesModule(check runner.Check) bool {
	return c.anyFile(func(f *file) bool {
		return f.deleted() && path.Dir(f.Path) == check.Dir && ecosystem.IsManifest(f.Path)
	})
}

// isHarnessOf reports whether f is a changed harness file in, above or below the check's folder.
func isHarnessOf(f *file, check runner.Check) bool {
	if !f.parts.Harness || f.moved {
		return false
	}
	isInOrBelow := paths.Within(check.Dir, f.Path)
	isAbove := paths.Within(path.Dir(f.Path), check.Dir)
	return isInOrBelow || isAbove || slices.Contains(check.Scripts, f.Path)
}

// describe names a check in a sentence.
func describe(check runner.Check) string {
	text := "`" + clip(strings.Join(strings.Fields(check.Command), " "), 80) + "`"
	if dir := cmp.Or(check.Dir, "."); dir != "." {
		text += " in " + dir
	}
	return text
}
