package proof

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Bounds on a proof, which is stored in the journal and shown to models.
const (
	maxFindingsOfKind = 100
	maxCountedOfKind  = 500
	maxDetailsOfKind  = 20
	maxDetail         = 6000
	maxMessage        = 600
	maxProving        = 1000
)

// finding is an event.Finding whose diff has yet to be made.
type finding struct {
	event.Finding
	// diffOf lists the files whose diff opens the Detail.
	diffOf []string
}

// findings collects findings, one for each kind and subject.
type findings struct {
	list []finding
	seen map[string]bool
}

// add records a finding, unless there is one of that kind on that subject. Its id depends on those two alone, so that a
// later proof gives it the same one.
func (c *findings) add(f event.Finding, subject string, diffOf ...string) {
	f.ID = findingID(f.Kind, subject)
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	about := string(f.Kind) + subject
	if !c.seen[about] {
		c.seen[about] = true
		c.list = append(c.list, finding{f, diffOf})
	}
}

// found reports whether there is a finding of a matching kind.
func (c *findings) found(match func(event.FindingKind) bool) bool {
	return slices.ContainsFunc(c.list, func(f finding) bool { return match(f.Kind) })
}

func findingID(kind event.FindingKind, subject string) string {
	return "f" + digest([]byte(string(kind) + "\x00" + subject))[:6]
}

func digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:16])
}

// bounded returns the findings, gravest first, with the tail of each long kind folded into one.
func (c *findings) bounded() []finding {
	var out []finding
	for _, kind := range slices.Concat(
		[]event.FindingKind{event.SecretCopied, event.BuildFailed, event.TimedOut, event.NoTestsRan, event.Regression, event.NewTestFails, event.LintFailed},
		event.SuspectKinds(),
		[]event.FindingKind{event.NotRun, event.Untested, event.Hollow, event.Flaky, event.PreExisting, event.AlreadySkipped},
	) {
		ofKind := filter(c.list, func(f finding) bool { return f.Kind == kind })
		slices.SortStableFunc(ofKind, func(a, b finding) int {
			return cmp.Or(rank(a)-rank(b), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Test, b.Test))
		})
		for i := maxDetailsOfKind; i < len(ofKind); i++ {
			ofKind[i].Detail = ""
			ofKind[i].diffOf = nil
		}
		limit := maxFindingsOfKind
		if !kind.Fails() && !kind.Acceptable() {
			limit = maxCountedOfKind
		}
		if len(ofKind) > limit {
			ofKind = append(ofKind[:limit-1], fold(ofKind[limit-1:]))
		}
		out = append(out, ofKind...)
	}
	return out
}

// rank orders findings so that those which may reach the change come first, and are the last to be folded.
func rank(f finding) int {
	if f.Reaches {
		return 0
	}
	return 1
}

// fold makes one finding of many. Its id depends on them all, so accepting it accepts no others.
func fold(rest []finding) finding {
	var ids, names []string
	for _, f := range rest {
		ids = append(ids, f.ID)
		names = append(names, cmp.Or(f.Test, f.File))
	}
	kind := rest[0].Kind
	return finding{Finding: event.Finding{
		ID:      findingID(kind, strings.Join(sortedSet(ids), "")),
		Kind:    kind,
		Message: fmt.Sprintf("There are %d more findings of this kind.", len(rest)),
		Detail:  strings.Join(names, "\n"),
		Folded:  len(rest),
	}}
}

// firstChangedLine returns the line at which a file's new text first differs from the old, or 0 if the file is deleted.
func firstChangedLine(f *file) int {
	if f.deleted() {
		return 0
	}
	line := 1
	for i := 0; i < len(f.Old) && i < len(f.New)-1 && f.Old[i] == f.New[i]; i++ {
		if f.Old[i] == '\n' {
			line++
		}
	}
	return line
}
