package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Declare makes checks of a command that someone gave, to be run in dir. The project's own tasks are written out.
// In a test command "a && b", each runner and each linter becomes a check, so that a failure of one does not hide the other.
func (t Table) Declare(tree fs.FS, kind Kind, dir, command string) []Check {
	dir, command = takeLeadingCd(tree, path.Clean(dir), strings.TrimSpace(command))
	if command == "" {
		return nil
	}
	for _, kit := range t {
		if kit.WriteOut != nil {
			command = kit.WriteOut(tree, dir, command)
		}
	}
	if kind == KindTest {
		if checks := t.split(tree, dir, command); len(checks) > 0 {
			return checks
		}
	}
	return []Check{t.describe(tree, kind, dir, command)}
}

// split makes a check of each link of a chain that tests, builds or lints. A link of unknown purpose may build what later
// ones need, so it is put before each of those. It may also be a test, so one that follows the last runner is kept at the
// end of that check. A chain without tests gives no checks.
func (t Table) split(tree fs.FS, dir, command string) []Check {
	var checks []Check
	var unknown, trailing []string
	lastTest := -1
	for _, link := range Chain(command) {
		kind, known := t.kindOf(link)
		switch {
		case !known:
			unknown = append(unknown, link)
			trailing = append(trailing, link)
		case kind == KindTest:
			lastTest = len(checks)
			trailing = nil
			fallthrough
		case kind != "":
			checks = append(checks, t.describe(tree, kind, dir, joinLinks(unknown, link)))
		}
	}
	switch {
	case lastTest >= 0:
		checks[lastTest] = t.describe(tree, KindTest, dir, joinLinks([]string{checks[lastTest].Command}, trailing...))
	case len(unknown) == 0:
		return nil
	default:
		checks = append(checks, t.describe(tree, KindTest, dir, joinLinks(unknown)))
	}
	return checks
}

func joinLinks(links []string, more ...string) string {
	return strings.Join(slices.Concat(links, more), " && ")
}

// takeLeadingCd turns a leading "cd folder &&" into the check's folder.
func takeLeadingCd(tree fs.FS, dir, command string) (string, string) {
	links := Chain(command)
	calls := ReadCalls(links[0])
	if len(links) < 2 || len(calls) != 1 || calls[0].Name() != "cd" || len(calls[0].Words) != 2 {
		return dir, command
	}
	target := calls[0].Words[1].Text
	if path.IsAbs(target) || !Exists(tree, path.Join(dir, target)) {
		return dir, command
	}
	return takeLeadingCd(tree, path.Join(dir, target), strings.Join(links[1:], " && "))
}

// kindOf tells what a link of a chain checks, if it does nothing else that a later link could need.
func (t Table) kindOf(link string) (Kind, bool) {
	calls := t.ReadCalls(link)
	if len(calls) == 0 {
		return "", false
	}
	if len(CallsOfRunners(calls)) > 0 {
		return KindTest, true
	}
	var kind Kind
	for _, c := range calls {
		own, ok := t.Classify(c)
		if !ok {
			return "", false
		}
		kind = cmp.Or(kind, own)
	}
	return kind, true
}

// Classify tells what kind of check a call is, if some kit knows: see Kit.Classify.
func (t Table) Classify(c Call) (Kind, bool) {
	for _, kit := range t {
		if kit.Classify == nil {
			continue
		}
		if kind, ok := kit.Classify(c); ok {
			return kind, true
		}
	}
	return "", false
}

// describe makes a check of a command, with the runner and the scripts that it leads to.
func (t Table) describe(tree fs.FS, kind Kind, dir, command string) Check {
	trace := &Tracer{Tree: tree, table: t, seen: map[string]bool{}}
	trace.Follow(dir, command)
	check := Check{Kind: kind, Dir: dir, Command: command, Scripts: trace.scripts}
	if kind == KindTest && len(trace.runners) > 0 {
		check.Runner = trace.runners[0]
	}
	return check
}
