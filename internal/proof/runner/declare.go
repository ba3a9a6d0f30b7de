package runner

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Declare makes checks of a command that someone gave, to be run in dir. The project's own tasks are written out.
// "a && b" becomes two checks if both are known runners or analysers, so that a failure of one does not hide the other.
func (t Table) Declare(tree fs.FS, kind Kind, dir, command string) []Check {
	dir, command = enter(tree, path.Clean(dir), strings.TrimSpace(command))
	if command == "" {
		return nil
	}
	for _, kit := range t {
		if kit.WriteOut != nil {
			command = kit.WriteOut(tree, dir, command)
		}
	}
	var checks []Check
	for _, link := range Chain(command) {
		linkKind, ok := t.kindOf(link)
		if !ok || kind != KindTest {
			checks = nil
			break
		}
		checks = append(checks, t.describe(tree, linkKind, dir, link))
	}
	if slices.ContainsFunc(checks, func(c Check) bool { return c.Kind == kind }) {
		return checks
	}
	return []Check{t.describe(tree, kind, dir, command)}
}

// enter turns a leading "cd folder &&" into the check's folder.
func enter(tree fs.FS, dir, command string) (string, string) {
	links := Chain(command)
	calls := ReadCalls(links[0])
	if len(links) < 2 || len(calls) != 1 || calls[0].Name() != "cd" || len(calls[0].Words) != 2 {
		return dir, command
	}
	target := calls[0].Words[1].Text
	if path.IsAbs(target) || !Exists(tree, path.Join(dir, target)) {
		return dir, command
	}
	return enter(tree, path.Join(dir, target), strings.Join(links[1:], " && "))
}

// kindOf tells what a link of a chain checks, if it does nothing else that a later link could need.
func (t Table) kindOf(link string) (Kind, bool) {
	calls := t.ReadCalls(link)
	if len(calls) != 1 {
		return "", false
	}
	if calls[0].Runner != "" {
		return KindTest, true
	}
	for _, kit := range t {
		if kit.Classify == nil {
			continue
		}
		if kind, ok := kit.Classify(calls[0]); ok {
			return kind, true
		}
	}
	return "", false
}

func (t Table) describe(tree fs.FS, kind Kind, dir, command string) Check {
	trace := &Tracer{Tree: tree, table: t, seen: map[string]bool{}}
	trace.Follow(dir, command)
	check := Check{Kind: kind, Dir: dir, Command: command, Scripts: trace.scripts}
	if kind == KindTest && len(trace.runners) > 0 {
		check.Runner = trace.runners[0]
	}
	return check
}
