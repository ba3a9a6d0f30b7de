package undo

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/tenon/tenon/internal/git/workspace"
)

// undoIntent is an undo that has been decided on.
type undoIntent struct {
	// Seq is the run's last event when the plan was made.
	Seq      int64              `json:"seq"`
	To       int                `json:"to"`
	Reversed bool               `json:"reversed"`
	CutOff   bool               `json:"cut_off"`
	Plan     workspace.Reversal `json:"plan"`
	// Kept is the folder with the present content of the Unsure files, and earlier versions of the Overwritten ones.
	// Their paths are from the root.
	Kept        string          `json:"kept,omitempty"`
	Unsure      map[string]bool `json:"unsure,omitempty"`
	Overwritten []string        `json:"overwritten,omitempty"`
}

func (u *undoer) saveIntent(intent *undoIntent) error {
	f, err := os.OpenFile(u.intentPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(f).Encode(intent), f.Sync(), f.Close())
	}
	if err != nil {
		return fmt.Errorf("save the undo's plan: %w; nothing was changed", err)
	}
	return nil
}

func (u *undoer) dropIntent() error { return os.Remove(u.intentPath) }

// unfinished returns the undo that was cut off, if any. A plan that was half written had not begun, and one that the
// run has gone on from no longer holds.
func (u *undoer) unfinished() *undoIntent {
	var intent undoIntent
	if data, err := os.ReadFile(u.intentPath); err != nil || json.Unmarshal(data, &intent) != nil {
		return nil
	}
	last := u.log.marks[len(u.log.marks)-1]
	if intent.Seq == u.log.journal.Seq() || last.by == byUndo && last.seq == intent.Seq+1 {
		return &intent
	}
	return nil
}
