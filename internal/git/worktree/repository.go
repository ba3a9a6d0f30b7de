package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git"
)

// Repository moves branches of the user's repository. It runs no hook, and touches a checkout only in Advance.
type Repository struct{ r *record }

// OpenRepository opens the repository that holds dir. Temporary files go in scratch, which must exist.
func OpenRepository(ctx context.Context, dir, scratch string) (*Repository, error) {
	out, err := gitIn(dir).Run(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
	lines := strings.Split(out, "\n")
	if err != nil || len(lines) != 3 {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("%s is %w. Run \"git init\" there and commit, or name another folder with -C", dir, ErrNoRepository))
	}
	common, err := filepath.EvalSymlinks(absolute(dir, lines[2]))
	return &Repository{&record{Checkout: lines[0], GitDir: lines[1], CommonDir: common, home: scratch}}, err
}

// CommonDir returns the git directory that all checkouts of the repository share.
func (p *Repository) CommonDir() string { return p.r.CommonDir }

func (p *Repository) git() git.Runner { return p.r.inUsersFolder() }

// CheckCommitting returns an error if something would keep tenon from committing: no identity, a branch in the way, or
// a key that cannot sign.
func (p *Repository) CheckCommitting(ctx context.Context) error {
	if err := checkIdentity(ctx, p.git()); err != nil {
		return err
	}
	if taken, _ := p.Tip(ctx, strings.TrimSuffix(branchPrefix, "/")); taken != "" {
		return errors.New(`the branch tenon is in the way of those that tenon makes. Rename it with "git branch -m tenon NEW"`)
	}
	return p.r.checkSigning(ctx, p.git())
}

// Branch returns the branch that is checked out, or "".
func (p *Repository) Branch(ctx context.Context) (string, error) {
	ref, err := p.git().Optional(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Tip returns a branch's commit, or "" if there is no such branch.
func (p *Repository) Tip(ctx context.Context, branch string) (string, error) {
	return p.git().CommitOf(ctx, "refs/heads/"+branch)
}

// Has reports whether a commit is the tip or one of its ancestors.
func (p *Repository) Has(ctx context.Context, tip, commit string) (bool, error) {
	base, err := p.git().Optional(ctx, "merge-base", tip, commit)
	return base == commit, err
}

// Parent returns a commit's first parent, or "" if it has none.
func (p *Repository) Parent(ctx context.Context, commit string) (string, error) {
	return p.git().CommitOf(ctx, commit+"^")
}

// Changed lists the files of a patch, from the top, with both ends of a rename.
func (p *Repository) Changed(ctx context.Context, patch event.Patch) ([]string, error) {
	return p.git().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", patch.From, patch.To)
}

// Marked lists the files to which a patch adds a conflict marker of Apply's.
func (p *Repository) Marked(ctx context.Context, patch event.Patch) ([]string, error) {
	return p.git().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "-G^(<{7} ours|>{7} theirs)", patch.From, patch.To)
}

// ErrMoved means that a branch is no longer where the caller saw it.
var ErrMoved = errors.New("the branch has moved")

// Advance moves a branch from one commit to a descendant. Where the branch is checked out, the files follow; if that
// would overwrite anything that is not committed, nothing changes. Once begun it is not cut short.
func (p *Repository) Advance(ctx context.Context, branch, from, to string) error {
	return p.advance(ctx, branch, from, to, func(ctx context.Context, checkout string) error {
		g := gitIn(checkout).WithSettings("merge.autoStash=false", "branch."+branch+".mergeOptions=")
		_, err := g.Run(ctx, "merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-verify-signatures", to)
		return err
	})
}

// advance has inCheckout move a branch that is checked out, and moves any other itself.
func (p *Repository) advance(ctx context.Context, branch, from, to string, inCheckout func(ctx context.Context, checkout string) error) error {
	ctx = context.WithoutCancel(ctx)
	const tries, pause = 10, 200 * time.Millisecond
	for try := 1; ; try++ {
		switch tip, err := p.Tip(ctx, branch); {
		case err != nil || tip == to:
			return err
		case tip != from:
			return ErrMoved
		}
		if p.isRebasingOrBisecting(branch) {
			return fmt.Errorf("you are in the middle of a rebase or a bisect of %s. Finish or abort it", branch)
		}
		checkout, err := p.checkoutOf(ctx, "refs/heads/"+branch)
		switch {
		case err != nil:
		case checkout == "":
			err = p.moveRef(ctx, branch, from, to)
		default:
			err = inCheckout(ctx, checkout)
		}
		switch {
		case err != nil && try < tries && strings.Contains(err.Error(), "lock"): // an editor's git may hold one for a moment
			time.Sleep(pause)
		case err != nil && checkout != "":
			return p.explainRefusal(ctx, checkout, event.Patch{From: from, To: to}, err)
		default:
			return err
		}
	}
}

func (p *Repository) moveRef(ctx context.Context, branch, from, to string) error {
	_, err := p.git().Run(ctx, "update-ref", "-m", "tenon: merge", "refs/heads/"+branch, to, from)
	return err
}

// isRebasingOrBisecting reports whether some checkout has left a branch for the time being, and will put it back or move it.
func (p *Repository) isRebasingOrBisecting(branch string) bool {
	others, _ := os.ReadDir(filepath.Join(p.r.CommonDir, "worktrees"))
	dirs := []string{p.r.CommonDir}
	for _, d := range others {
		dirs = append(dirs, filepath.Join(p.r.CommonDir, "worktrees", d.Name()))
	}
	for _, dir := range dirs {
		for _, name := range []string{"rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"} {
			text, _ := os.ReadFile(filepath.Join(dir, name))
			if strings.TrimPrefix(strings.TrimSpace(string(text)), "refs/heads/") == branch {
				return true
			}
		}
	}
	return false
}

// checkoutOf returns the folder in which a branch is checked out, or "".
func (p *Repository) checkoutOf(ctx context.Context, ref string) (path string, err error) {
	release, err := p.r.lockWorktrees(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	out, err := p.git().Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		if name, found := strings.CutPrefix(line, "worktree "); found {
			path = name
		} else if line == "branch "+ref && exists(path) {
			return path, nil
		}
	}
	return "", err
}

// Keep gives a commit a ref under refs/tenon, so that git does not collect it. With no commit it removes the ref.
func (p *Repository) Keep(ctx context.Context, name, commit string) (err error) {
	if commit == "" {
		_, err = p.git().Run(ctx, "update-ref", "-d", "refs/tenon/"+name)
	} else {
		_, err = p.git().Run(ctx, "update-ref", "refs/tenon/"+name, commit)
	}
	return err
}

// Discard removes whatever there is of a run's worktree, even one that was only half made, and then the branch.
func (p *Repository) Discard(ctx context.Context, stateDir, runID, branch string) error {
	state, err := filepath.EvalSymlinks(stateDir)
	if err != nil {
		return err
	}
	r := &record{CommonDir: p.r.CommonDir, home: filepath.Join(state, homesFolder, runID)}
	if !exists(r.home) {
		// Git has a record of a worktree only while that has its branch. Looking through the records is slow when they are many.
		if tip, err := p.Tip(ctx, branch); err == nil && tip == "" {
			return nil
		}
	}
	r.Path = filepath.Join(r.home, "none")
	entries, _ := os.ReadDir(filepath.Join(r.CommonDir, "worktrees"))
	for _, d := range entries {
		dir := filepath.Join(r.CommonDir, "worktrees", d.Name())
		back, _ := os.ReadFile(filepath.Join(dir, "gitdir"))
		path := filepath.Dir(absolute(dir, strings.TrimSpace(string(back))))
		if paths.Within(r.home, path) {
			r.Path = path
			r.GitDir = dir
		}
	}
	return r.remove(ctx, branch)
}
