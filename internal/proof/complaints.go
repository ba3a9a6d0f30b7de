package proof

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// judgeComplaints judges a build or a lint. Only what it did not say of the old tree counts.
func (j *judgment) judgeComplaints(s *suite) {
	name := describe(s.check)
	kind := event.BuildFailed
	if s.check.Kind == runner.KindLint {
		kind = event.LintFailed
	}
	switch {
	case s.new != nil && s.new.TimedOut:
		j.aboutCheck(event.TimedOut, s, s.new.Output, "%s did not finish in time; --check-timeout sets the limit.", name)
		return
	case !s.new.usable() || s.new.ExitCode == 0 || s.isRetiredLinter():
		return
	}
	passedBefore := s.old == nil || s.old.succeeded()
	fresh := j.newComplaints(s)
	switch {
	case len(fresh) > 0:
		j.reportComplaints(kind, name, fresh)
	case passedBefore:
		j.aboutCheck(kind, s, s.new.Output, "%s fails on the new code.", name)
	case s.old.usable():
		j.aboutCheck(event.PreExisting, s, s.new.Output, "%s already failed before the change, and has no new complaint.", name)
	}
}

// newComplaints returns what a build or a lint says of the new tree and did not say of the old. If the old tree gave no
// result, those are a build's complaints about the changed files, and a linter's about the changed lines.
func (j *judgment) newComplaints(s *suite) []runner.Complaint {
	switch {
	case s.old == nil || s.old.succeeded():
		return s.new.Complaints
	case !s.old.usable():
		return filter(s.new.Complaints, func(c runner.Complaint) bool {
			f := j.byPath[c.File]
			return f != nil && (s.check.Kind != runner.KindLint || !keepsLine(f, c.Line))
		})
	}
	before, after := s.old.Complaints, s.new.Complaints
	if len(after) == 0 {
		before, after = j.mentions(s.old.Output), j.mentions(s.new.Output)
	}
	// A complaint about a file that is gone may turn up again wherever its code went.
	known := map[runner.Complaint]int{}
	for _, c := range before {
		if f := j.byPath[c.File]; f != nil && f.deleted() {
			c.File = ""
		}
		known[runner.Complaint{File: c.File, Text: c.Text}]++
	}
	return filter(after, func(c runner.Complaint) bool {
		for _, same := range []runner.Complaint{{File: c.File, Text: c.Text}, {Text: c.Text}} {
			if known[same] > 0 {
				known[same]--
				return false
			}
		}
		return true
	})
}

// keepsLine reports whether the old file had the text of the new file's line, at least as often.
func keepsLine(f *file, line int) bool {
	lines := strings.Split(string(f.New), "\n")
	if line < 1 || line > len(lines) {
		return false
	}
	same := func(text string) bool { return text == lines[line-1] }
	return len(filter(strings.Split(string(f.Old), "\n"), same)) >= len(filter(lines, same))
}

// mentions makes complaints of output whose format is not known. It takes the lines that name a changed file, without their
// digits.
func (j *judgment) mentions(output string) []runner.Complaint {
	var found []runner.Complaint
	for line := range strings.Lines(output) {
		at := slices.IndexFunc(j.files, func(f *file) bool { return strings.Contains(line, path.Base(f.Path)) })
		if at >= 0 {
			words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsDigit(r) || unicode.IsSpace(r) })
			text := strings.Join(words, " ")
			found = append(found, runner.Complaint{File: j.files[at].Path, Text: text})
		}
	}
	return found
}

// reportComplaints makes one finding for each file. A file that does not build is not reported again for the linter.
func (j *judgment) reportComplaints(kind event.FindingKind, check string, complaints []runner.Complaint) {
	var files []string
	byFile := map[string][]runner.Complaint{}
	for _, c := range complaints {
		files = append(files, c.File)
		byFile[c.File] = append(byFile[c.File], c)
	}
	for _, name := range sortedSet(files) {
		failsToBuild := func(f finding) bool { return f.Kind == event.BuildFailed && f.File == name }
		if name != "" && slices.ContainsFunc(j.list, failsToBuild) {
			continue
		}
		var detail strings.Builder
		for _, c := range byFile[name] {
			if c.Line > 0 {
				fmt.Fprintf(&detail, "%s:%d: ", c.File, c.Line)
			}
			detail.WriteString(c.Text + "\n")
		}
		first := byFile[name][0]
		j.add(event.Finding{
			Kind: kind, File: name, Line: first.Line, Detail: detail.String(),
			Message: fmt.Sprintf("%s has %s: %s.", check, plural(len(byFile[name]), "new complaint"), firstLine(first.Text)),
		}, name+"\x00"+check)
	}
}
