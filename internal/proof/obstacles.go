package proof

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/scratch/ignored"
	"github.com/tenon/tenon/internal/sandbox"
)

// maxExplained bounds the distinct failures and skips of one run whose cause is looked for.
const maxExplained = 300

// explainer finds the ways in which the copy and the sandbox, and not the code, made a run differ from the user's own.
type explainer struct {
	box     *sandbox.Box
	lease   *scratch.Copy
	leftOut []ignored.LeftOut
	known   map[string]string
}

// explain fills in the obstacles of a result. A cause that lies in the copy or the sandbox replaces the one that the runner
// gave.
func (e *explainer) explain(r *runner.Result) {
	e.known = map[string]string{}
	for i, t := range r.Tests {
		switch t.Status {
		case runner.Failed:
			r.Tests[i].Obstacle = cmp.Or(e.cause(t.Output), e.causeOfRefusal(t), t.Obstacle)
		case runner.Skipped:
			r.Tests[i].Obstacle = cmp.Or(e.causeOfSkip(t), t.Obstacle)
		}
	}
	for i, b := range r.Broken {
		r.Broken[i].Obstacle = cmp.Or(e.cause(b.Output), b.Obstacle)
	}
	if r.ExitCode != 0 && !r.TimedOut && len(r.Tests)+len(r.Broken) == 0 {
		r.Obstacle = e.cause(r.Output)
	}
}

// once returns what find gives for a key, and remembers it. After maxExplained keys it looks for no more, and returns "".
func (e *explainer) once(key string, find func() string) string {
	if _, known := e.known[key]; !known && len(e.known) < maxExplained {
		e.known[key] = find()
	}
	return e.known[key]
}

func (e *explainer) cause(output string) string {
	return e.once(output, func() string { return cmp.Or(e.missingFile(output), e.box.Cause(output)) })
}

// causeOfSkip explains a skipped test. It also reads the test's source, since a test that looks for a service seldom says
// where it looked.
func (e *explainer) causeOfSkip(t runner.Test) string {
	if t.Output == "" {
		return ""
	}
	return e.once(t.File+"\x00"+t.Output, func() string {
		source := string(newTree("", e.lease.Files).read(cmp.Or(t.File, t.Unit)))
		return cmp.Or(e.missingFile(t.Output), e.box.Cause(t.Output), e.box.ClosedService(t.Output, source), e.withheldForSkip(t, source))
	})
}

// withheldForSkip names a withheld variable that a skipped test's source reads, if the reason speaks of such a thing.
func (e *explainer) withheldForSkip(t runner.Test, source string) string {
	if !mentionsAny(t.Output, "key", "token", "secret", "credential", "password", "env", "not set", "unset", "not configured", "database") {
		return ""
	}
	return e.box.WithheldIn(source)
}

// withheldForFailure names a withheld variable that the check's command or the source of a failed test reads. That is
// a hint and no obstacle, as the test may have failed for another reason.
func (e *explainer) withheldForFailure(command string, r runner.Result) string {
	var names []string
	for _, t := range r.Tests {
		if t.Status == runner.Failed {
			names = append(names, cmp.Or(t.File, t.Unit))
		}
	}
	names = sortedSet(names)
	hint := e.box.WithheldIn(command)
	files := newTree("", e.lease.Files)
	for _, name := range names[:min(len(names), maxExplained)] {
		hint = cmp.Or(hint, e.box.WithheldIn(string(files.read(name))))
	}
	return hint
}

// lackedSecrets returns a note on what the checks were not given, if that may be why they failed. Many a
// library says nothing of a key or a variable that it did not find.
func (p *Prover) lackedSecrets(findings []event.Finding) []string {
	if !hasKind(findings, event.StillFailing, event.NewTestFails, event.BuildFailed, event.NoTestsRan) {
		return nil
	}
	files := p.opts.Secret()
	// Source files come first, as the note names only a few. A new test may be the first to import one.
	sources := filter(files, ecosystem.IsCode)
	if len(sources) == 0 && !hasKind(findings, event.StillFailing) {
		return nil
	}
	others := filter(files, func(file string) bool { return !ecosystem.IsCode(file) })
	if note := p.opts.Sandbox.LackedSecrets(slices.Concat(sources, others)); note != "" {
		return []string{note}
	}
	return nil
}

// causeOfRefusal explains a refused connection whose message names no port. It looks for the port in the test's source, and
// in the files of its stack trace.
func (e *explainer) causeOfRefusal(t runner.Test) string {
	if !mentionsAny(t.Output, "connection refused", "econnrefused") {
		return ""
	}
	return e.once("refused\x00"+t.File+"\x00"+t.Output, func() string {
		const maxFiles = 200
		files := newTree("", e.lease.Files)
		source := string(files.read(cmp.Or(t.File, t.Unit)))
		for _, name := range sortedSet(sourcePath().FindAllString(t.Output, maxFiles)) {
			source += string(files.read(name))
		}
		return e.box.ClosedService(t.Output, source)
	})
}

// sourcePath matches a file's path in a stack trace.
var sourcePath = runner.Pattern(`[\w./-]+\.[a-z]{1,4}\b`)

// missingFile finds a line that says that something is not there, and names a file that the copy left out.
func (e *explainer) missingFile(output string) string {
	phrases := append(ecosystem.MissingFilePhrases(), "no such file", "enoent", "not found", "cannot find", "can't find", "could not find",
		"not exist", "missing", "failed to open", "cannot open", "can't open")
	for line := range strings.Lines(output) {
		if !mentionsAny(line, phrases...) {
			continue
		}
		for _, left := range e.leftOut {
			if namesPath(line, left.Path) {
				return fmt.Sprintf("The copy lacks the ignored %s, which %s; the user can bring it along with %s.", left.Path, left.Why, e.flagToBring(left))
			}
		}
	}
	return ""
}

// flagToBring returns the flag that gives checks a file which was left out. A hidden one would be of no use if it were only kept.
func (e *explainer) flagToBring(left ignored.LeftOut) string {
	original := filepath.Join(e.lease.Area.Origin, left.Path)
	if _, hidden := e.box.Hides(original); hidden && left.Why == ignored.Secret {
		return "--allow-read " + original
	}
	return "--keep-ignored " + left.Path
}

// namesPath reports whether a line has a file's or a folder's name as part of a path, or as that of a module.
func namesPath(line, name string) bool {
	base := path.Base(name)
	stem := strings.TrimSuffix(base, path.Ext(base))
	mayBeModule := stem != "" && stem != base
	if mayBeModule && strings.Contains(line, "'"+stem+"'") {
		return true
	}
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:;,'\"`()[]", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		inPath := strings.ContainsAny(word, "/.") && slices.Contains(strings.Split(word, "/"), base)
		endsInStem := strings.HasSuffix(word, "."+stem) || strings.HasSuffix(word, "/"+stem)
		return inPath || (mayBeModule && endsInStem)
	})
}
