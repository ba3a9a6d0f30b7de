package run

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/git/workspace"
)

// mostOldFiles bounds the files that a reviewer is given as they were. The diff has the rest.
const mostOldFiles = 200

// writeOldCode gives a reviewer the changed files as they were at the start, which git's HEAD lacks if the user had uncommitted
// work. It returns their folder, or "" if there are none.
func (r *Run) writeOldCode(ctx context.Context) (dir string, err error) {
	receipt := r.receipt()
	changes, err := r.site.Files.RootChanges(ctx, receipt.BaseTree, receipt.Tree)
	folder := filepath.Join(r.workplaces.reviewOutput(), "old")
	if err := errors.Join(err, os.RemoveAll(folder)); err != nil {
		return "", err
	}
	secret := withheld.NamesBelow(r.site.Files.Root, r.site.SecretFiles())
	for _, c := range changes[:min(len(changes), mostOldFiles)] {
		if c.Before == "" || strings.HasPrefix(c.Before, git.LinkMode) || withheld.Covers(secret, c.Path) {
			continue
		}
		content, err := r.site.Files.Content(c.Before)
		if err != nil {
			return "", err
		}
		if workspace.IsStandIn(content) {
			continue
		}
		file := filepath.Join(folder, filepath.FromSlash(c.Path))
		masked := r.site.MaskOutput(string(content))
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(masked), 0o600)); err != nil {
			return "", err
		}
		dir = filepath.Join(folder, filepath.FromSlash(r.site.Files.Prefix()))
	}
	return dir, nil
}
