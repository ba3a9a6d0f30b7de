package board

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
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

// Subject fills in the pattern of a commit's subject. The scope is the top folder of the task's first path, or else its id.
func (l Lane) Subject(pattern string) string {
	kind := map[event.TaskKind]string{event.CodeTask: "feat", event.RefactorTask: "refactor", event.DocsTask: "docs", event.TutorialTask: "docs"}[l.kind()]
	if first, _, _ := strings.Cut(strings.ToLower(l.Title), " "); kind == "feat" && first == "fix" || l.FixesMain() {
		kind = "fix"
	}
	top, _, _ := strings.Cut(l.ownPaths()[0], "/")
	scope := cmp.Or(strings.TrimSuffix(top, path.Ext(top)), l.ID)
	title := strings.Join(strings.FieldsFunc(l.Title, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return strings.NewReplacer("{title}", title, "{id}", l.ID, "{type}", kind, "{scope}", scope).Replace(pattern)
}

// DescribeFindings lists the first findings, a line each, and with detail also their output.
func DescribeFindings(findings []event.Finding, detail bool) string {
	const most = 10
	var lines []string
	for _, f := range findings[:min(len(findings), most)] {
		lines = append(lines, "- "+f.Message)
		if detail && f.Detail != "" {
			lines = append(lines, f.Detail)
		}
	}
	return strings.Join(lines, "\n")
}
