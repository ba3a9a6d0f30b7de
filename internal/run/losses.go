package run

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/sandbox"
)

// gitCopies is where a run keeps the git directories that its commands could destroy.
func gitCopies(s *store.Store, id string) string { return filepath.Join(s.RunDir(id), "git") }

// saveGitDirs copies those that the sandbox leaves writable, and returns a notice for each that it could not.
func (r *Run) saveGitDirs() (notices []event.Body) {
	if r.guard.Confiner == nil {
		return nil // a run that is only being ended starts no command
	}
	kind := r.guard.Confiner.Kind()
	for _, path := range r.workspace.SaveGitDirs(gitCopies(r.Store, r.journal.run), kind == sandbox.Landlock || kind == sandbox.Off) {
		notices = append(notices, &event.Notice{Text: fmt.Sprintf("Commands can write to %s, and it is too large or unreadable to copy for an undo.", path)})
	}
	return notices
}

// flagLosses names on the receipt what the run deleted that no diff shows. ignoredBefore is the previous record of ignored files.
func (r *Run) flagLosses(ctx context.Context, ignoredBefore string) error {
	if ignoredBefore == "" || !r.workspace.Present() {
		return nil
	}
	var flags []event.Body
	for _, path := range r.workspace.LostGitDirs(ctx, gitCopies(r.Store, r.journal.run)) {
		flags = append(flags, &event.Flagged{Flag: event.FlagHistoryRemoved, Subject: path})
	}
	removed, err := r.workspace.RemovedIgnored(ctx, ignoredBefore, r.ignored.Tree)
	if err != nil {
		return err
	}
	const named = 5
	for _, path := range removed[:min(len(removed), named)] {
		flags = append(flags, &event.Flagged{Flag: event.FlagIgnoredRemoved, Subject: path})
	}
	if len(removed) > named {
		flags = append(flags, &event.Flagged{Flag: event.FlagIgnoredRemoved, Subject: fmt.Sprintf("%d more", len(removed)-named)})
	}
	return r.record(flags...)
}
