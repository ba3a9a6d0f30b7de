package loop

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
)

// taskTrailer marks a task's commit, by which a later loop over the same backlog knows that the task has landed.
const taskTrailer = "Tenon-Task"

// fingerprint tells a task from another of the same id.
func fingerprint(t event.Task) string {
	sum := sha256.Sum256([]byte(t.Title + "\x00" + t.Spec))
	return fmt.Sprintf("%s %x", t.ID, sum[:4])
}

// taskText is what a lane's author and its reviewer are told.
func taskText(lane lane) string {
	rules := []string{map[event.TaskKind]string{
		event.CodeTask:     "Some test must fail without the change and pass with it.",
		event.RefactorTask: "The tests must pass.",
		event.DocsTask:     "This is a change to documentation, and must change no behaviour.",
		event.TutorialTask: "This is a tutorial. tenon runs its `console` and `sh` blocks in order, in one shell at the project's top, and each `$ ` command must print what is shown below it; `...` stands for anything.",
	}[lane.kind()]}
	if paths := lane.paths(); paths[0] != "." {
		rules = append(rules, "Change only these paths, as other tasks own the rest: "+strings.Join(paths, ", "))
	}
	parts := []string{strings.TrimSpace(fmt.Sprintf("%s: %s\n\n%s", lane.ID, lane.Title, lane.Spec)), strings.Join(rules, " ")}
	if lane.handover != nil && lane.handover.Note != "" {
		parts = append(parts, lane.handover.Note)
	}
	if lane.answer != "" {
		parts = append(parts, "The owner adds:\n"+lane.answer)
	}
	return strings.Join(parts, "\n\n")
}

// subject fills a pattern in. The scope is the top folder of the task's first path, or else its id.
func subject(pattern string, lane lane) string {
	kind := map[event.TaskKind]string{event.CodeTask: "feat", event.RefactorTask: "refactor", event.DocsTask: "docs", event.TutorialTask: "docs"}[lane.kind()]
	if first, _, _ := strings.Cut(strings.ToLower(lane.Title), " "); kind == "feat" && first == "fix" || lane.fixesMain() {
		kind = "fix"
	}
	top, _, _ := strings.Cut(lane.paths()[0], "/")
	scope := cmp.Or(strings.TrimSuffix(top, path.Ext(top)), lane.ID)
	title := strings.Join(strings.FieldsFunc(lane.Title, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
	return strings.NewReplacer("{title}", title, "{id}", lane.ID, "{type}", kind, "{scope}", scope).Replace(pattern)
}

func describeFindings(findings []event.Finding, detail bool) string {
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
