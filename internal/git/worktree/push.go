package worktree

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// networkTimeout bounds a fetch or a push.
const networkTimeout = 10 * time.Minute

// Push is one ref of a remote, and what it is to point at.
type Push struct {
	Remote, Ref, Commit string
	// Object, if set, is what is pushed in the commit's place: its tag.
	Object string
}

// RemoteURL returns the address that a remote was given, or "".
func (p *Repository) RemoteURL(ctx context.Context, remote string) (string, error) {
	return p.git().Optional(ctx, "config", "--get", "remote."+remote+".url")
}

// Fetch fetches a remote's branch and returns its commit.
func (p *Repository) Fetch(ctx context.Context, remote, branch string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	release, err := p.r.lockWorktrees(ctx)
	if err != nil {
		return "", err
	}
	defer release()
	tracking := "refs/remotes/" + remote + "/" + branch
	if _, err := p.git().Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, "+refs/heads/"+branch+":"+tracking); err != nil {
		return "", err
	}
	return p.git().CommitOf(ctx, tracking)
}

// Push moves a remote's ref forward, and never by force. It runs no hook, so call RunPrePush first.
func (p *Repository) Push(ctx context.Context, push Push) error {
	ctx, cancel := context.WithTimeout(ctx, networkTimeout)
	defer cancel()
	_, err := p.git().Run(ctx, "push", "--quiet", "--no-follow-tags", "--", push.Remote, cmp.Or(push.Object, push.Commit)+":"+push.Ref)
	return err
}

// PrePushHook returns the path of the user's pre-push hook, or "" if there is none.
func (p *Repository) PrePushHook(ctx context.Context) (string, error) {
	g := p.git()
	g.RealHooksPath = true
	path, err := g.Run(ctx, "rev-parse", "--git-path", "hooks/pre-push")
	if err != nil {
		return "", err
	}
	path = absolute(p.r.Checkout, path)
	if !isProgram(path) {
		return "", nil
	}
	return path, nil
}

// RunPrePush runs the user's pre-push hook through shell, in a worktree of the commit. A refusal is a *HookError.
// The hook is told the remote's name in place of its address, which may hold a password.
func RunPrePush(ctx context.Context, tree event.Worktree, shell *proc.Shell, push Push) error {
	r, ok := findRecord(tree.Path)
	if !ok {
		return fmt.Errorf("the worktree %s is gone", tree.Path)
	}
	s, err := r.newStage(ctx, r.checkout(), r.GitDir, "", push.Commit)
	if err != nil {
		return err
	}
	defer s.close()
	// The tree is given no Base, so that the hook which runs is always the user's copy and never the change's own.
	h := &hooks{record: r, stage: s, shell: shell, tree: event.Worktree{Branch: tree.Branch}}
	if h.staged, err = r.writeTree(ctx, s); err != nil {
		return err
	}
	defer os.RemoveAll(h.templateDir())
	program, err := h.find(ctx, "pre-push")
	if err != nil || program == "" {
		return err
	}
	theirs, err := r.checkout().CommitOf(ctx, "refs/remotes/"+push.Remote+"/"+strings.TrimPrefix(push.Ref, "refs/heads/"))
	if err != nil {
		return err
	}
	line := strings.Join([]string{push.Ref, push.Commit, push.Ref, cmp.Or(theirs, strings.Repeat("0", len(push.Commit)))}, " ")
	command := fmt.Sprintf(`printf '%%s\n' %s | %s %[3]s %[3]s`, deps.ShellQuote(line), quoteProgram(program), deps.ShellQuote(push.Remote))
	_, err = h.runOne(ctx, "pre-push", command, "")
	return err
}
