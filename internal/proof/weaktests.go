package proof

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/proof/strength"
)

// studyReport is the report of a study, with what ties it to the trial.
type studyReport struct {
	*strength.Report
	checks  []*strength.Check
	suiteOf map[*strength.Check]*suite
}

// judgeStrength turns a study into findings, and takes from the proving tests those that notice nothing.
func (j *judgment) judgeStrength(report *studyReport) {
	nth := map[string]int{}
	for _, u := range report.Untested {
		// Numbering the functions of one name keeps their ids when lines move.
		subject := u.File.Path + "\x00" + u.Function.Name
		nth[subject]++
		j.add(event.Finding{Kind: event.Untested, File: u.File.Path, Line: u.Line, Message: u.Message}, fmt.Sprint(subject, nth[subject]))
	}
	var unjudged []string
	for _, t := range report.Unjudged {
		unjudged = append(unjudged, fmt.Sprintf("%s (%s:%d)", t.Name(), t.File.Path, t.Line))
	}
	if len(unjudged) > 0 {
		j.note("Whether the tests would notice a fault in %s could not be told.", enumerate(unjudged))
	}
	for _, h := range report.Hollow {
		j.add(event.Finding{Kind: event.Hollow, Test: h.Name, File: h.File, Line: h.Line, Message: h.Message, Detail: h.Detail}, h.File+"\x00"+h.Name)
	}
	for _, t := range report.OrderBound {
		j.aboutTest(event.HardCoded, j.new, t.Test, t.Output, "%s passes only after other tests have run, so the code may be handing out answers in turn.", t.Name)
	}
	for _, w := range report.Weakened {
		def := w.Definition
		message := fmt.Sprintf("%s was weakened: with %s at %s:%d, its old form fails and no test does now.", def.Name, w.Mutant.What, w.Mutant.Target.File.Path, w.Mutant.Line)
		diffOf := pathsOf(j.where(func(f *file) bool { return f.Path == def.File }))
		j.add(event.Finding{Kind: event.Weakened, Test: def.Name, File: def.File, Line: def.Line, Message: message}, def.File+"\x00"+def.Name, diffOf...)
	}
	isIdle := map[resultKey]bool{}
	for _, check := range report.checks {
		for _, t := range check.Tests {
			isIdle[result{report.suiteOf[check], t.Test}.key()] = report.Idle[t.Definition]
		}
	}
	j.proving = slices.DeleteFunc(j.proving, func(r result) bool { return isIdle[result{r.suite, r.suite.new.rootOf(r.Test)}.key()] })
}

// replaced marks the deleted tests whose work new ones do. The report may be nil.
func (report *studyReport) replaced() map[resultKey]bool {
	replaced := map[resultKey]bool{}
	if report != nil {
		for _, t := range report.Replaced {
			replaced[result{report.suiteOf[t.Check], t.Test}.key()] = true
		}
	}
	return replaced
}
