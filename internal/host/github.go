package host

import (
	"context"

	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/forge"
)

// IsOnGitHub reports whether the remote that a run would be landed on seems to be at GitHub. It asks no server, and in doubt says no.
func (h *Host) IsOnGitHub(id string) bool {
	s, err := h.Store()
	if err != nil {
		return false
	}
	scope, err := keptScope(s, id)
	if err != nil {
		return false
	}
	settings, _, err := h.load(scope, h.overrides(scope.Overrides))
	if err != nil {
		return false
	}
	ctx := context.Background() // git only reads its configuration
	repo, err := worktree.OpenRepository(ctx, scope.Dir, s.RunDir(id))
	if err != nil {
		return false
	}
	address, err := repo.RemoteURL(ctx, settings.Loop.Remote)
	return err == nil && forge.IsGitHub(address, h.Getenv)
}
