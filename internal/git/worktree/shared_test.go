package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestLockingTheWorktreesWaitsForAnotherOwnerOfTheFileLock(t *testing.T) {
	dir := pt.Repo(t, pt.Files{"a.go": "1"})
	repo, err := OpenRepository(t.Context(), dir, pt.Folder(t))
	pt.Check(t, err)
	other := flock.New(filepath.Join(repo.CommonDir(), lockFile))
	pt.Check(t, other.Lock())
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := repo.checkoutOf(ctx, "refs/heads/main"); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), lockFile) {
		t.Errorf("got %v, want a wait for the lock", err)
	}
	pt.Check(t, other.Close())
	_, err = repo.checkoutOf(t.Context(), "refs/heads/main")
	pt.Check(t, err)
}

func TestASharedWorktreeOutlivesAPruneWhereItsPathIsMissing(t *testing.T) {
	t.Parallel()
	dir, state := pt.Repo(t, pt.Files{"a.go": "1"}), pt.Folder(t)
	tree, _, _, err := Create(t.Context(), dir, state, "run1", Options{Shared: true})
	pt.Check(t, err)
	pt.Check(t, os.Rename(tree.Path, tree.Path+".away"))
	pt.Sh(t, dir, "git worktree prune")
	pt.Check(t, os.Rename(tree.Path+".away", tree.Path))
	_, err = Save(t.Context(), tree)
	pt.Check(t, errors.Join(err, Remove(t.Context(), tree)))
	if list := pt.Sh(t, dir, "git worktree list"); strings.Contains(list, "run1") {
		t.Errorf("it was not removed:\n%s", list)
	}
}
