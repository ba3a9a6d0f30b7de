//go:build unix

package e2e

import (
	"regexp"
	"slices"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestThePageSaysOfTheUsersFilesWhatTheTextReceiptSays(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	r.model(finish...)
	r.tenon(0, "run", "Write.")
	receipt := r.receipt()
	added := []event.Event{
		{Body: &event.Checkpoint{Tree: receipt.Tree, Outside: true, Changes: []event.Change{{Path: receipt.Files[0], After: "100644:0"}}}},
		{Body: &event.Flagged{Flag: event.FlagIgnoredRemoved, Subject: "notes.log"}},
		{Body: &event.Flagged{Flag: event.FlagHistoryRemoved, Subject: ".git"}},
		{Body: &event.Flagged{Flag: event.FlagWritesDropped, Subject: "data/"}},
	}
	for _, flag := range []event.Flag{event.FlagPutBack, event.FlagLeftChanged, event.FlagDataLost, event.FlagGitChangeTakenBack} {
		added = append(added, event.Event{Body: &event.Flagged{Flag: flag, Subject: "dev.db " + markup, Kept: "/kept/dev.db"}})
	}
	events := r.events()
	id := r.storeRun("Write.", slices.Insert(events, len(events)-1, added...))

	var lines []string
	rows := regexp.MustCompile(`(?m)^  (?:others +|note +| +their )(.+)$`)
	for _, row := range rows.FindAllStringSubmatch(r.tenon(0, "show", id).stdout.String(), -1) {
		lines = append(lines, row[1])
	}
	equal(t, "lines about the user's files", len(lines), 9)
	file := r.outside("run.html", r.tenon(0, "show", id, "--html").stdout.String())
	r.serving().browse("file://"+file, "notes.mjs", lines...)
}
