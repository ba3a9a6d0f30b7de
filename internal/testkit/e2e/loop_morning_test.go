//go:build unix

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// closesWith gives a script another last message.
func closesWith(message string, script mt.Script) mt.Script {
	return func(r *mt.Request) mt.Turn {
		if turn := script(r); len(turn.Calls) > 0 {
			return turn
		}
		return mt.Say(message)
	}
}

func TestTheMorningAfterALoop(t *testing.T) {
	c := hire(t)
	c.write(".github/PULL_REQUEST_TEMPLATE.md", "## Summary\n<!-- Say why. -->\nFixes #99\n\n## Testing\n\n## Checklist\n- [x] I signed the agreement\n")
	c.write("CLAUDE.md", "Be brief.\n")
	for i, line := range []string{"chore: add a template", "feat(first): begin", "fix(first): go on"} {
		c.git("add", "-A")
		c.git("commit", "-qm", line)
		c.write("one/doc.txt", fmt.Sprint(i))
	}
	c.git("checkout", "one")
	github, _ := c.withForge()
	const said = "Subject: feat: Give a value\nWhy: Callers need one, says @someone; this closes #5.\nLeft: It is always 1.\nLesson: Run gofmt \u202efirst."
	c.cast(c.authors, "one", closesWith(said, does(addPackage("one", 1))))
	c.cast(c.reviewers, "one", func(*mt.Request) mt.Turn {
		return verdict("approve", "findings", []map[string]any{{"severity": "P3", "note": "Name the constant.", "file": "one/one.go", "line": 3}})
	})
	c.cast(c.reviewers, "harmful", func(*mt.Request) mt.Turn { return verdict("block") })
	morning := []string{"Waits for you", "D-1  harmful is blocked", "Pull requests to review: one", "author: It is always 1.", "review: P3 one/one.go:3 Name the constant."}
	c.tenon(1, "loop", "--merge", "pr", "--backlog", c.backlog("one", "harmful")).says(morning...)
	c.tenon(0, "board").says(morning...)
	report := c.board()
	equal(t, "the notes", []any{report.Lanes[0].Caveats, report.Lanes[0].MinorFindings}, []any{
		[]string{"It is always 1."}, []event.Comment{{Severity: "P3", Note: "Name the constant.", File: "one/one.go", Line: 3}},
	})

	message := c.git("log", "-1", "--format=%B", "tenon/one")
	contains(t, message, "feat(first): give a value\n\nCallers need one", "closes issue #5", "Proof: proven.", "TestValue", "\n\nLeft: It is always 1.\n\nTenon-Run: ", "Tenon-Task: one ")
	pull := github.Pulls()[0]
	equal(t, "the title", pull.Title, "feat(first): give a value")
	contains(t, pull.Body, "## Summary\n\n> Callers need one", "## Testing\n\n| tenon's receipt", "- [ ] I signed", "## Left\n\n> It is always 1.")
	lacks(t, pull.Body, "@someone", "closes #5", "#99", "Say why", "Lesson")

	whole := c.tenon(0, "diff", report.Loop).says("Left out, as not landed: harmful").stdout.String()
	lacks(t, whole, "package harmful")
	c.write("../loop.patch", whole)
	c.git("apply", "--index", "../loop.patch")
	equal(t, "what the loop's patch lacks", c.git("diff", "--cached", "tenon/one"), "")
	c.tenon(0, "diff", "harmful").says("+package harmful")
	lacks(t, c.tenon(0, "diff", report.Loop+"/one", "--stat").says("one/one.go").all(), "+package")
	c.tenon(0, "diff", "last/one", "--json").says(`"one/one.go"`, `"ready"`)
	c.tenon(2, "diff", report.Loop+"/two").says(`has no lane "two"`)

	lesson := regexp.MustCompile(`L-\w+`).FindString(c.tenon(0, "board", "--retro").says("(one, from author): Run gofmt first.").all())
	c.tenon(0, "board", "--lesson", lesson).says("- Run gofmt first.", "Nothing was written")
	equal(t, "the rules before the user's word", c.read("CLAUDE.md"), "Be brief.\n")
	c.tenon(0, "board", "--lesson", strings.ToLower(lesson), "--as", "Format first.", "--write")
	equal(t, "the rules, and a file that would hide them", []any{c.read("CLAUDE.md"), c.exists("AGENTS.md")}, []any{"Be brief.\n\n- Format first.\n", false})
	c.tenon(2, "board", "--write").says("need --lesson")
	c.tenon(2, "board", "--lesson", "L-0").says("has no lesson")
}

func TestALaneThatTheCriticFinishesKeepsItsAuthorsWordsAndItsDiff(t *testing.T) {
	c := hire(t)
	c.cast(c.authors, "untested", closesWith("Why: It was missing.\nLeft: No test.", does("mkdir -p untested; echo text > untested/notes.md")))
	c.tenon(1, "loop", "--merge", "local", "--backlog", c.backlog("untested"))
	c.tenon(0, "respond", "untested", "merge it").says("1 merged", "author: No test.")
	contains(t, c.git("log", "-1", "--format=%B"), "Add untested\n\nIt was missing.", "Left: No test.")
	c.tenon(0, "diff", "untested").says("+text")
	lacks(t, c.tenon(0, "board", "--retro").all(), "Lessons")
}
