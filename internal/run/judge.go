package run

import (
	"context"
	"errors"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof"
)

// Judge makes a full proof of one commit against another, with no model. The checks get the dependencies that dir has.
func Judge(ctx context.Context, host Host, options Options, dir string, patch event.Patch) (*event.Proof, error) {
	guard, err := NewGuard(ctx, host, options.Settings, options.Providers)
	if err != nil {
		return nil, err
	}
	files, err := workspace.Open(ctx, dir, host.Store.Dir)
	if err != nil {
		return nil, err
	}
	defer files.Close()
	origin, err := workspace.Open(ctx, worktree.OriginOf(files.Root), host.Store.Dir)
	if err != nil {
		return nil, err
	}
	defer origin.Close()
	base, baseErr := files.Import(ctx, patch.From)
	tree, treeErr := files.Import(ctx, patch.To)
	if err := errors.Join(baseErr, treeErr); err != nil {
		return nil, err
	}
	p, err := proof.New(proof.Options{
		Workspace: files, Sandbox: guard.Confiner, Settings: options.Settings, StateDir: host.Store.Dir, Mask: guard.Mask,
		Secret: sync.OnceValue(func() []string { return append(files.IgnoredEnvFiles(ctx), origin.IgnoredEnvFiles(ctx)...) }),
	}).Prove(ctx, proof.Request{Base: base, Tree: tree, Scope: event.Full})
	return p, errors.Join(err, ctx.Err())
}
