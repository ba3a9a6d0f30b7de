package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/closing"
	"github.com/tenon/tenon/internal/files/lazy"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/git/subject"
	"github.com/tenon/tenon/internal/git/worktree"
)

const (
	longestSubject = subject.Longest
	historyTimeout = 20 * time.Second
)

// ownCommitMessage is CommitMessage for the run's own worktree.
func (r *Run) ownCommitMessage() string {
	receipt := r.receipt()
	receipt.Worktree = r.site.Worktree // on a cluster, the stored one may be another machine's
	rules := r.state.Started.Lane
	if rules == nil {
		title := titleOf(receipt.Task)
		fields := subject.Fields{ID: receipt.Run, Title: title, Type: cmp.Or(subject.TypeOf(title, receipt.Files), "fix")}
		if len(receipt.Files) > 0 {
			fields.Path = receipt.Files[0]
		}
		rules = &event.LaneRules{Subject: subject.Fill(r.options.Settings.Loop.CommitSubject, fields)}
	}
	for _, id := range slices.Backward(rules.Runs) {
		if receipt.Summary != "" {
			break
		}
		earlier, _ := r.runtime.Store.Receipt(id) // one that is gone has nothing to say
		receipt.Summary = earlier.Summary
	}
	return CommitMessage(receipt, rules)
}

// CommitMessage is that of the commit which holds a run's change: a subject, why, the proof, what was left, and the trailers.
// The subject is in the style of the history that the run began from, unless the lane's rules give one.
func CommitMessage(r event.Receipt, lane *event.LaneRules) string {
	// A stop does not cut this short, as that would change the message.
	ctx, cancel := context.WithTimeout(context.Background(), historyTimeout)
	defer cancel()
	from := cmp.Or(r.Worktree, &event.Worktree{Origin: r.Dir, Base: "HEAD"})
	repo, err := worktree.OpenRepository(ctx, from.Origin, "") // it is only read, and needs no temporary files
	if err != nil || lane.Subject != "" {
		return writeCommitMessage(subject.Style{}, nil, r, lane)
	}
	return writeCommitMessage(repo.SubjectStyle(ctx, from.Base), repo.FromTop(from.Origin, r.Files), r, lane)
}

func writeCommitMessage(style subject.Style, files []string, r event.Receipt, lane *event.LaneRules) string {
	said := AuthorsWords(r)
	title := cmp.Or(lane.Title, titleOf(r.Task))
	change := subject.Change{Title: title, Proposed: defused(said.Subject), Type: lane.Type, Files: files}
	line := cmp.Or(lane.Subject, style.Write(change))
	if said.Why == "" && utf8.RuneCountInString(title) > longestSubject {
		said.Why = title
	}
	paragraphs := []string{said.Why, describeProof(r.Proof)}
	if said.Left != "" && !strings.Contains(said.Why, said.Left) {
		label := "Left: "
		if strings.Contains(said.Left, "\n") {
			label = "Left:\n"
		}
		paragraphs = append(paragraphs, label+said.Left)
	}
	// Wrapping may bring a trailer's name to the start of a line.
	body := defused(wrap(strings.TrimSpace(strings.Join(paragraphs, "\n\n"))))
	return fmt.Sprintf("%s\n\n%s\n\nTenon-Run: %s\nTenon-Proof: %s\n%s\n", line, body, r.Run, r.Proof.Verdict, lane.Trailer)
}

// AuthorsWords returns a run's last message. It puts that of the best attempt's author first, as the author who mended that change speaks only of the mending.
func AuthorsWords(r event.Receipt) closing.Message {
	last := closing.Read(defused(r.Summary))
	if len(r.Attempts) == 0 || r.Attempts[0].Status != event.Succeeded || r.Escalation != nil {
		return last
	}
	said := closing.Read(defused(r.Attempts[0].Summary))
	if last.Why != said.Why {
		said.Why = strings.TrimSpace(said.Why + "\n\n" + last.Why)
	}
	said.Subject = cmp.Or(said.Subject, last.Subject)
	said.Left = cmp.Or(last.Left, said.Left)
	return said
}

func titleOf(task string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(task, "# \t\r\n"), "\n")
	return line
}

// describeProof says what tenon itself saw, in place of the author's account of the tests.
func describeProof(p *event.Proof) string {
	const mostNamed = 3
	text := fmt.Sprintf("Proof: %s.", p.Standing())
	if p.After != (event.Counts{}) {
		text += fmt.Sprintf(" Tests: %d passed, %d failed, %d skipped.", p.After.Passed, p.After.Failed, p.After.Skipped)
	}
	if len(p.Proving) == 0 {
		return text
	}
	names := subject.OneLine(wording.List(p.Proving, mostNamed))
	return text + " Failing without the change: " + names + "."
}

var (
	// creditOrTrailer matches the credit that a coding CLI gives itself, and a line that would pass for a person's or tenon's word.
	creditOrTrailer = lazy.Regexp(`(?i)^[🤖\s]*([a-z-]+-by:|generated with \[|tenon-[a-z]+:|this reverts commit |skip-checks:)`)
	closesIssue     = lazy.Regexp(`(?i)\b(clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))(:?\s+)((?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d)`)
	skipsCI         = lazy.Regexp(`(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]`)
)

// defused keeps a model's words from acting in a commit's message, where they could close an issue, skip CI or sign for someone.
func defused(text string) string {
	lines := slices.DeleteFunc(strings.Split(strings.ReplaceAll(text, "\x00", ""), "\n"), creditOrTrailer().MatchString)
	text = closesIssue().ReplaceAllString(strings.Join(lines, "\n"), "$1${2}issue $3")
	return skipsCI().ReplaceAllString(text, "($1)")
}

// wrap breaks long lines at spaces. Code, whether fenced or indented, and tables are left as they are.
func wrap(text string) string {
	var out []string
	inCode := false
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(strings.TrimSpace(line), "```") {
			inCode = !inCode
		}
		isVerbatim := inCode || strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "|")
		if isVerbatim || utf8.RuneCountInString(line) <= longestSubject {
			out = append(out, line)
		} else {
			out = append(out, wrapLine(line)...)
		}
	}
	return strings.Join(out, "\n")
}

var listMark = lazy.Regexp(`^ *(?:(?:[-*]|\d+\.) )?`)

func wrapLine(line string) (lines []string) {
	mark := listMark().FindString(line)
	current := mark
	for i, word := range strings.Fields(line[len(mark):]) {
		switch {
		case i == 0:
			current += word
		// Git may take a line that begins with # for a comment.
		case utf8.RuneCountInString(current+" "+word) > longestSubject && !strings.HasPrefix(word, "#"):
			lines = append(lines, current)
			current = strings.Repeat(" ", len(mark)) + word
		default:
			current += " " + word
		}
	}
	return append(lines, current)
}
