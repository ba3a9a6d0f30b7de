// Package scratch lends out copies of a project, each holding one tree, for commands that must neither touch nor be
// swayed by the user's files.
//
//	pool := scratch.NewPool(ws, stateDir, scratch.Options{})
//	c, err := pool.Lease(ctx, "proof", tree)
//	defer c.Release()
//	// ... run commands in c.Root with c.Env, in a sandbox that can read c.Readable ...
//
// A copy lives in a slot that outlasts the process. Its path is stable and only what differs is rewritten, so build
// caches stay warm. End every process that works in a copy before releasing it.
package scratch

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/scratch/deps"
	"github.com/tenon/tenon/internal/workspace"
	"github.com/tenon/tenon/internal/worktree"
)

// poolsFolder holds, below the state folder, the slots of each checkout.
const poolsFolder = "copies"

// Options configures a Pool.
type Options struct {
	// KeepIgnored lists ignored paths, from the top of the workspace, that copies get beside the usual dependencies.
	KeepIgnored []string
}

// Pool lends copies of one workspace. Any number of goroutines and processes may lease at once.
type Pool struct {
	ws      *workspace.Workspace
	options Options
	// origin is the user's checkout, which differs from ws.Root in a run's worktree.
	origin string
	dir    string

	mu     sync.Mutex
	recent []*contents
}

// NewPool returns a Pool. It writes nothing until the first lease.
func NewPool(ws *workspace.Workspace, stateDir string, o Options) *Pool {
	origin := worktree.OriginOf(ws.Root)
	sum := sha256.Sum256([]byte(origin))
	return &Pool{ws: ws, options: o, origin: origin, dir: filepath.Join(stateDir, poolsFolder, hex.EncodeToString(sum[:6]))}
}

// Copy is a leased folder.
type Copy struct {
	// Root is the top of the copy. Its last element is the project's own.
	Root string
	// Env overrides variables such as PATH, VIRTUAL_ENV and PYTHONPATH, for commands in the workspace's Dir.
	Env []string
	// Readable and Writable are the folders beside Root that a sandbox must open.
	Readable, Writable []string
	// Notes are sentences on how the copy falls short of a checkout.
	Notes []string

	envIn   func(dir string) []string
	release func()
}

// EnvIn is Env for commands that run in dir, a path from Root. It differs where folders have their own virtual environments.
func (c *Copy) EnvIn(dir string) []string { return c.envIn(dir) }

// Release gives the copy back. Calling it again does nothing.
func (c *Copy) Release() { c.release() }

// Lease returns a folder that holds exactly the tree and the workspace's ignored dependencies, and that imports its own
// code. Slots are never shared between purposes, such as "proof" and "review", since build caches survive in them.
func (p *Pool) Lease(ctx context.Context, purpose, tree string) (*Copy, error) {
	c, err := p.lease(ctx, purpose, tree)
	if err != nil {
		return nil, fmt.Errorf("copy the project into %s: %w", p.dir, err)
	}
	return c, nil
}

func (p *Pool) lease(ctx context.Context, purpose, tree string) (*Copy, error) {
	held, err := p.contentsOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	folders, err := p.dependencies(ctx)
	if err != nil {
		return nil, err
	}
	s, err := takeSlot(p.dir, purpose, held)
	if err != nil {
		return nil, err
	}
	l := &lease{pool: p, slot: s, contents: held, folders: folders}
	l.move = deps.Move{From: slices.Compact([]string{p.ws.Root, p.origin}), To: s.inFiles(held.top)}
	if err := l.fill(ctx); err != nil {
		s.release()
		return nil, err
	}
	return l.copy(), nil
}

func (p *Pool) dependencies(ctx context.Context) ([]deps.Folder, error) {
	ignored, err := p.ws.Ignored(ctx)
	if err != nil {
		return nil, err
	}
	var envFiles []string
	if len(p.options.KeepIgnored) > 0 {
		envFiles = p.ws.IgnoredEnvFiles(ctx)
	}
	return deps.Find(p.ws.Root, ignored, p.options.KeepIgnored, envFiles), nil
}

// Dependencies returns a fingerprint of the ignored files that copies get. It visits every one of them. If they cannot
// be listed, it matches no other.
func (p *Pool) Dependencies(ctx context.Context) string {
	folders, err := p.dependencies(ctx)
	if err != nil {
		return rand.Text()
	}
	return deps.Fingerprint(p.ws.Root, folders)
}
