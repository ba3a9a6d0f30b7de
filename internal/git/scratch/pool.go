// Package scratch lends out copies of a project, each holding one tree, for commands that must see what they would in the
// user's checkout and must not touch it.
//
//	pool := scratch.NewPool(ws, stateDir, scratch.Options{Sandbox: confiner})
//	stock, err := pool.Survey(ctx)
//	c, err := pool.Lease(ctx, scratch.Order{Purpose: "proof", Tree: tree, Stock: stock})
//	defer c.Release()
//	// ... open a sandbox on c.Area, and run commands in c.Area.Root ...
//
// Where the sandbox can mount, a copy appears at the checkout's own path, and its installed packages are the checkout's
// under an overlay. Elsewhere they are cloned, and what named the checkout is rewritten.
//
// A copy lives in a slot that outlasts the process. Only what differs is rewritten, so build caches stay warm. End every
// process that works in a copy before releasing it.
package scratch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
)

// poolsFolder holds, below the state folder, the slots of each checkout.
const poolsFolder = "copies"

// Options configures a Pool.
type Options struct {
	// Sandbox is the one that commands will run in.
	Sandbox *sandbox.Confiner
	// KeepIgnored lists ignored paths, from the top of the workspace, that copies get although a rule would leave them out.
	KeepIgnored []string
	// Secret, if set, returns the absolute paths of the ignored files that hold credentials.
	Secret func() []string
	// Start, if set, says how things stood when a run began. Without it, nothing but the user changes the checkout.
	Start func() Start
}

// Pool lends copies of one workspace. Any number of goroutines and processes may lease at once.
type Pool struct {
	ws      *workspace.Workspace
	options Options
	// origin is the user's checkout, which differs from ws.Root in a run's worktree.
	origin   string
	stateDir string
	dir      string

	mu     sync.Mutex
	recent []*contents
	// commits maps a tree to the commit that its copies have checked out.
	commits map[string]string
	// leased has the slots that were leased and are not yet with a Trimmer, by their folders.
	leased map[string]leased
}

// NewPool returns a Pool. It writes nothing until the first lease.
func NewPool(ws *workspace.Workspace, stateDir string, o Options) *Pool {
	origin := worktree.OriginOf(ws.Root)
	sum := sha256.Sum256([]byte(origin))
	dir := filepath.Join(stateDir, poolsFolder, hex.EncodeToString(sum[:6]))
	return &Pool{ws: ws, options: o, origin: origin, stateDir: stateDir, dir: dir, commits: map[string]string{}, leased: map[string]leased{}}
}

// Checkout is the absolute path of the user's own folder.
func (p *Pool) Checkout() string { return p.origin }

// Pin has the copies of a tree check out a commit, in place of the workspace's HEAD.
func (p *Pool) Pin(tree, commit string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commits[tree] = commit
}

// PinLike has the copies of a tree check out the same commit as those of another.
func (p *Pool) PinLike(tree, other string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if commit, isPinned := p.commits[other]; isPinned {
		p.commits[tree] = commit
	}
}

// Order says what a copy must hold.
type Order struct {
	// Purpose is a word such as "proof" or "review". Slots are never shared between purposes, since build caches survive in them.
	Purpose string
	Tree    string
	// Dir is where commands will run, from the top.
	Dir   string
	Stock *Stock
	// Without lists paths of the Stock that the copy must not get.
	Without []string
	// Layers come before the Stock.
	Layers []Layer
	// Seeds are folders of the checkout that the copy gets as files of its own, for Harvest to take.
	Seeds []string
	// InSlot keeps the copy's Root at a path that is the same outside the sandbox, for tools that work on it from there.
	InSlot bool
}

// Layer is what an install added to a copy.
type Layer struct {
	// Folder holds the Paths, laid out as in the tree.
	Folder string
	Paths  []string
	// MadeAt is where the install saw the tree.
	MadeAt string
}

// Copy is a leased folder.
type Copy struct {
	// Area is for a sandbox whose commands work in the copy.
	Area sandbox.Area
	// Folder is where the copy's own files lie. Files is the copy as commands see it, mounts included.
	Folder string
	Files  fs.FS
	// Env holds the changes to the environment that Area.Env was made from.
	Env *install.Env
	// Notes are sentences on how the copy falls short of a checkout.
	Notes []string

	lease   *lease
	release func()
}

// Release gives the copy back. Calling it again does nothing.
func (c *Copy) Release() { c.release() }

// Lease returns a copy that holds exactly what was ordered, and that loads its own code.
func (p *Pool) Lease(ctx context.Context, order Order) (*Copy, error) {
	c, err := p.lease(ctx, order)
	if err != nil {
		return nil, fmt.Errorf("copy the project into %s: %w", p.dir, err)
	}
	return c, nil
}

func (p *Pool) lease(ctx context.Context, order Order) (*Copy, error) {
	wanted, err := p.contentsOf(ctx, order.Tree)
	if err != nil {
		return nil, err
	}
	s, err := takeSlot(p.dir, order.Purpose, wanted)
	if err != nil {
		return nil, err
	}
	l := newLease(p, s, wanted, order)
	p.noteLease(l)
	c, err := l.fill(ctx)
	if err != nil {
		l.release()
	}
	return c, err
}
