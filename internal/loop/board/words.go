package board

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/subject"
)

// TaskTrailer marks a task's commit, by which a later loop over the same backlog knows that the task has landed.
const TaskTrailer = "Tenon-Task"

// Fingerprint tells a task from another of the same id.
func Fingerprint(t event.Task) string {
	sum := sha256.Sum256([]byte(t.Title + "\x00" + t.Spec))
	return fmt.Sprintf("%s %x", t.ID, sum[:4])
}

// Prompt is what a lane's author and its reviewer are told.
func (l Lane) Prompt() string {
	rules := []string{map[event.TaskKind]string{
		event.CodeTask:     "Some test must fail without the change and pass with it.",
		event.RefactorTask: "The tests must pass.",
		event.DocsTask:     "This is a change to documentation, and must change no behaviour.",
		event.TutorialTask: "This is a tutorial. tenon runs its `console` and `sh` blocks in order, in one shell at the project's top, and each `$ ` command must print what is shown below it; `...` stands for anything.",
	}[l.kind()]}
	if l.Waived {
		rules = []string{"The owner has seen this change and wants it landed, even if no test proves it."}
	}
	if paths := l.allowedPaths(); paths[0] != "." {
		rules = append(rules, "Change only these paths, as other tasks own the rest: "+strings.Join(paths, ", "))
	}
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s: %s\n\n%s", l.ID, l.Title, l.Brief())), strings.Join(rules, " ")}
	if l.Handover != nil && l.Handover.Note != "" {
		parts = append(parts, l.Handover.Note)
	}
	if l.Answer != "" {
		parts = append(parts, "The owner adds:\n"+l.Answer)
	}
	return strings.Join(parts, "\n\n")
}

// Subject fills in the pattern of a commit's subject. It is empty if the pattern is.
func (l Lane) Subject(pattern string) string {
	return subject.Fill(pattern, subject.Fields{ID: l.ID, Title: l.Title, Type: l.commitType(), Path: l.ownPaths()[0]})
}

// commitType is the Conventional Commits type of the lane's change, as far as its task shows that.
func (l Lane) commitType() string {
	first, _, _ := strings.Cut(strings.ToLower(l.Title), " ")
	switch kind := l.kind(); {
	case l.FixesMain(), kind == event.CodeTask && first == "fix":
		return "fix"
	case kind == event.CodeTask:
		return "feat"
	case kind == event.AnyTask:
		return cmp.Or(subject.TypeOf(l.Title, nil), "fix")
	case kind == event.RefactorTask:
		return "refactor"
	}
	return "docs"
}

// DescribeFindings lists the first findings, a line each, and with detail also their output.
func DescribeFindings(findings []event.Finding, detail bool) string {
	const most = 10
	var lines []string
	for _, f := range findings[:min(len(findings), most)] {
		lines = append(lines, "- "+f.Name()+": "+f.Message)
		if detail && f.Detail != "" {
			lines = append(lines, f.Detail)
		}
	}
	return strings.Join(lines, "\n")
}
