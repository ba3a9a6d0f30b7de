package loop

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/price"
)

// page is a Markdown text in the making.
type page struct{ strings.Builder }

// section leaves out one that has no items. Each item is one line.
func (p *page) section(title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(p, "\n## %s\n\n", title)
	}
	for _, item := range items {
		fmt.Fprintln(p, "- "+strings.Join(strings.Fields(item), " "))
	}
}

// Handoff tells whoever comes next how things stand. Branches and worktrees are looked at now, not remembered.
func Handoff(ctx context.Context, s *store.Store, b *board.Board) string {
	r := Report(s, b)
	var p page
	fmt.Fprintf(&p, "# Hand-off of %s\n\n%s, from %s, in %s.\n", b.ID, r.Status, b.Started.Source, b.Started.Dir)
	repo, err := worktree.OpenRepository(ctx, b.Started.Dir, s.RunDir(b.ID))
	if err != nil {
		return p.String() + "\n" + err.Error() + "\n"
	}
	p.section("Main", describeMain(ctx, b, repo))
	var done, left, open, concerns []string
	for _, lane := range r.Lanes {
		line := fmt.Sprintf("%s (%s): %s.", lane.ID, lane.Title, lane.Status)
		if lane.Reason != "" {
			line += " " + strings.TrimSuffix(lane.Reason, ".") + "."
		}
		line += " " + lane.PRURL
		if tip, _ := repo.Tip(ctx, lane.Branch); tip != "" {
			line += fmt.Sprintf(" Branch %s is at %.10s.", lane.Branch, tip)
		}
		if tree := storedReceipts(s)(lane.Run).Worktree; tree != nil && lookup.Exists(tree.Path) {
			line += " Its worktree is " + tree.Path + "."
		}
		if lane.Concern != "" {
			concerns = append(concerns, lane.ID+": "+lane.Concern)
		}
		if lane.Status == event.LaneReady || lane.Status == event.LaneMerged {
			done = append(done, line)
		} else {
			left = append(left, line)
		}
	}
	for _, item := range r.Inbox {
		if !item.Closed {
			open = append(open, fmt.Sprintf("%s, for %s: %s", item.ID, item.Lane, cmp.Or(item.Reason, cmp.Or(item.Decision, &event.Decision{}).Question)))
		}
	}
	p.section("Done", done)
	p.section("Left, in order", left)
	p.section("Waiting for a person", open)
	p.section("The planner's concerns", concerns)
	p.section("For the next session", nextSession(b, r, len(open)))
	return p.String()
}

func describeMain(ctx context.Context, b *board.Board, repo *worktree.Repository) []string {
	tip, _ := repo.Tip(ctx, b.Started.Main) // an empty one is told as unknown
	state := "The loop has not checked that commit."
	if broken, known := b.Broken(tip); len(broken) > 0 {
		state = "It is red: " + strings.Join(broken, " ")
	} else if known {
		state = "No test fails there that passed when the loop began."
	}
	return []string{
		fmt.Sprintf("%s is at %.10s, and was at %.10s when the loop began. %s", b.Started.Main, cmp.Or(tip, "nothing"), b.Started.Base, state),
		"Latest tag: " + cmp.Or(repo.LatestTag(ctx, tip), "none"),
	}
}

func nextSession(b *board.Board, r event.LoopReport, open int) []string {
	granted := []string{"merge = " + string(r.Merge)}
	for _, key := range slices.Sorted(maps.Keys(b.Setup.Flags)) {
		if key != "merge" {
			granted = append(granted, key+" = "+b.Setup.Flags[key])
		}
	}
	first := "Nothing is left to do."
	switch {
	case open > 0:
		first = "First read tenon inbox " + b.ID + ", and answer with tenon respond ITEM ANSWER."
	case slices.ContainsFunc(r.Lanes, resumable):
		first = "First: tenon resume " + b.ID
	case r.Merge == event.MergeNone || r.Merge == event.MergePR:
		first = "Merge the ready branches, each after those that it needs."
	}
	return []string{
		"Goal: " + cmp.Or(b.Started.Goal, "land the tasks of "+b.Started.Source),
		"Given on the command line: " + strings.Join(granted, "; ") + ". The budget is " + price.Format(r.MaxCostUSD) + ".",
		first,
	}
}

// resumable is false for a lane that is done, or that a person has declined.
func resumable(lane event.LaneReport) bool {
	return lane.Status != event.LaneReady && lane.Status != event.LaneMerged && lane.Cause != event.CauseDeclined
}

// saveHandoff leaves the hand-off of a loop that has ended in its folder.
func saveHandoff(ctx context.Context, s *store.Store, b *board.Board) {
	_ = os.WriteFile(filepath.Join(s.RunDir(b.ID), "handoff.md"), []byte(Handoff(ctx, s, b)), 0o600) // tenon board makes it anew
}
