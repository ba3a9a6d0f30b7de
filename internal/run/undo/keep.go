package undo

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/git/workspace"
)

// keepUnsure copies the files that the plan replaces or removes, and that changed while a process of the run lived.
// An edit that the user made at that time cannot be told from the run's, and must not be lost with them. Nor must one
// that the run itself has overwritten since.
func (u *undoer) keepUnsure(ctx context.Context, intent *undoIntent) error {
	if intent.Reversed {
		return nil
	}
	all, order, err := u.versionsSince(ctx, intent.To)
	if err != nil {
		return err
	}
	files, overwritten, err := u.overwrittenVersions(ctx, intent.Plan, all, order)
	if err != nil {
		return err
	}
	intent.Overwritten = overwritten
	intent.Unsure = map[string]bool{}
	for _, f := range intent.Plan.Files {
		mode, id, exists := strings.Cut(f.From, ":")
		isUnsure := all[f.Path] != nil && all[f.Path].unsure
		if exists && isUnsure && !workspace.IsInCache(f.Path) {
			files = append(files, workspace.File{Path: f.Path, Mode: mode, ID: id})
			intent.Unsure[f.Path] = true
		}
	}
	if len(files) == 0 {
		return nil
	}
	intent.Kept = filepath.Join(u.runDir, fmt.Sprint("replaced-", u.log.journal.Steps()+1))
	return u.files.Export(ctx, files, intent.Kept)
}
