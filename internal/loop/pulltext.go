package loop

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lazy"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
	"github.com/tenon/tenon/internal/loop/pullform"
	"github.com/tenon/tenon/internal/run"
)

// pullText returns the title and the body of a lane's pull request. The title is its commit's subject.
func (s *steps) pullText(ctx context.Context, lane board.Lane, receipt event.Receipt) (title, body string, err error) {
	message, err := s.repo.Message(ctx, lane.Commit)
	if err != nil {
		return "", "", err
	}
	line, _, _ := strings.Cut(message, "\n")
	title = cmp.Or(lane.Subject(s.options.Settings.Loop.CommitSubject), line)
	template, err := s.pullTemplate(ctx, lane, mentionsFix().MatchString(title))
	return title, pullform.Fill(template, pullAnswers(lane, receipt, storedReceipts(s.runtime.Store))), err
}

var mentionsFix = lazy.Regexp(`(?i)\bfix`)

// pullTemplate returns main's template, or "". It is posted as it stands, so one that a lane has written is never used.
func (s *steps) pullTemplate(ctx context.Context, lane board.Lane, isFix bool) (string, error) {
	const mostBytes = 20_000 // a larger one could push the proof past the end of what GitHub takes
	commit := lane.Base
	if len(s.readyNeeds(lane)) > 0 {
		commit = s.started.Base
	}
	path, err := pullform.Find(func(folders ...string) ([]string, error) { return s.repo.FilesIn(ctx, commit, folders...) }, isFix)
	if path == "" || err != nil {
		return "", err
	}
	template, err := s.repo.FileAt(ctx, commit, path)
	if len(template) > mostBytes {
		return "", err
	}
	return template, err
}

// pullAnswers has the receipt of the lane's last run, and looks up the others. All that a model or a file said is quoted.
func pullAnswers(lane board.Lane, last event.Receipt, receipt func(id string) event.Receipt) pullform.Answers {
	// The first author speaks of the task, and later ones of what they mended.
	var why string
	for _, id := range lane.Runs {
		why = cmp.Or(why, run.AuthorsWords(receipt(id)).Why)
	}
	caveats := slices.DeleteFunc(lane.Caveats(receipt), func(caveat string) bool { return strings.Contains(why, caveat) })
	answers := pullform.Answers{
		Why:   blockQuote(cmp.Or(why, strings.TrimSpace(lane.Title+"\n\n"+lane.Spec))),
		Proof: describeEvidence(last),
		Left:  blockQuote(strings.Join(caveats, "\n\n")),
	}
	if lane.Salvaged {
		answers.Left = strings.TrimSpace(answers.Left + "\n\nIts author died, and the work was salvaged through the same proof and review.")
	}
	if lane.Issue != 0 {
		answers.Closes = fmt.Sprint("Closes #", lane.Issue)
	}
	return answers
}

// blockQuote sets prose apart from tenon's own words. Whatever it leaves open, such as a code block, ends with the quote.
func blockQuote(text string) string {
	const mostBytes = 8000
	if text == "" {
		return ""
	}
	if len(text) > mostBytes {
		text = strings.ToValidUTF8(text[:mostBytes], "") + " […]"
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", " [x] ", " ", " [X] ", " ").Replace(text)
	return "> " + strings.ReplaceAll(forge.Inert(text), "\n", "\n> ")
}

// describeEvidence is what tenon itself saw.
func describeEvidence(r event.Receipt) string {
	const mostProving = 50
	p := r.Proof
	cost := "unknown"
	if r.CostUSD != nil {
		cost = fmt.Sprintf("$%.2f", *r.CostUSD)
	}
	counts := func(c event.Counts) string {
		return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
	}
	review := "none"
	if r.Review != nil {
		review = fmt.Sprintf("%s, round %d", r.Review.Verdict, r.Review.Round)
	}
	parts := []string{
		fmt.Sprintf("| tenon's receipt | Run %s |\n|---|---|\n| Proof | **%s** |\n| Tests before | %s |\n| Tests after | %s |\n| A model's review | %s |\n| Cost | %s, in %d turns |",
			r.Run, p.Standing(), counts(p.Before), counts(p.After), review, cost, r.Turns),
	}
	add := func(lead, text string) {
		if text != "" {
			parts = append(parts, lead+"\n"+strings.TrimRight(forge.Quote(text), "\n"))
		}
	}
	var commands []string
	for _, check := range p.Checks {
		commands = append(commands, check.Command)
	}
	add("tenon ran:", strings.Join(slices.Compact(commands), "\n"))
	add("These tests fail without the change, and pass with it:", strings.Join(p.Proving[:min(len(p.Proving), mostProving)], "\n"))
	add("Whether the tests would notice a fault:", describeStrength(p))
	add("What limits the proof:", strings.Join(p.Notes, "\n"))
	for _, f := range p.Findings {
		if f.Accepted != nil {
			add("Accepted by the "+f.Accepted.By+":", f.Message+"\n"+f.Accepted.Reason)
		}
	}
	return strings.Join(parts, "\n\n")
}

// describeStrength is a proof's strength, with its first few hollow tests, untested functions and gaps. It may be empty.
func describeStrength(p *event.Proof) string {
	const mostFindings, mostGaps = 20, 5
	lines := []string{p.Strength.Summary()}
	for _, f := range p.Findings {
		if f.WantsBetterTests() && len(lines) <= mostFindings {
			lines = append(lines, event.Place(f.File, f.Line)+": "+f.Message)
		}
	}
	for _, gap := range p.Strength.BestGaps(mostGaps) {
		lines = append(lines, gap.String())
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func reviewComment(review *event.Review) string {
	lines := []string{review.Summary}
	for _, f := range review.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s: %s", f.Severity, f.File, f.Note)), " "))
	}
	return fmt.Sprintf("A fresh model's review, which stands in for no person's: **%s**\n%s", review.Verdict, forge.Quote(strings.Join(lines, "\n")))
}
