package scratch

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/scratch/deps"
	"github.com/tenon/tenon/internal/workspace"
)

// hookFolder holds Python's start-up file, among a slot's files.
const hookFolder = ".tenon-python"

// lease turns a slot into a Copy.
type lease struct {
	pool     *Pool
	slot     *slot
	contents *contents
	folders  []deps.Folder
	move     deps.Move
}

func (l *lease) fill(ctx context.Context) error {
	if l.slot.ledger.top != l.contents.top || l.pool.ws.IsRepo && len(l.committed()) == 0 {
		l.slot.ledger = ledger{} // the slot's repository has to start again, and see every file
	}
	m, err := l.wanted()
	if err != nil {
		return err
	}
	if err := m.prune(ctx, ""); err != nil {
		return err
	}
	missing := m.missing()
	if len(missing) == 0 && l.slot.ledger.tree == l.contents.tree {
		return nil
	}
	if err := os.Remove(filepath.Join(l.slot.dir, ledgerFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if m.keptCache { // what is written must be newer than all that was built
		if err := l.slot.awaitTick(); err != nil {
			return err
		}
	}
	err = m.write(ctx, missing, func(files []workspace.File) error { return l.pool.ws.Export(ctx, files, l.move.To) })
	if err == nil && l.pool.ws.IsRepo {
		err = l.commit(ctx, m)
	}
	if err != nil {
		return err
	}
	return m.record(l.contents.tree, l.contents.top)
}

func (l *lease) wanted() (*mirror, error) {
	c := l.contents
	entries, err := l.move.Plan(l.folders)
	if err != nil {
		return nil, err
	}
	m := newMirror(l.slot, len(c.files)+len(entries))
	m.wantEntries("", c.around...)
	m.wantTree(c.top, c.files)
	m.wantEntries(c.top, entries...)
	for _, cache := range c.caches {
		m.caches[c.top+"/"+cache] = true
	}
	if c.hasRust {
		m.caches[c.top+"/target"] = m.caches[c.top+"/target"] || !c.has("pom.xml") && l.ownsCargoTarget()
	}
	if c.hasPython {
		m.wantFolder(hookFolder)
		m.wantEntries(hookFolder, l.move.PythonHook())
	}
	if l.pool.ws.IsRepo {
		m.wantEntries(c.top, l.dotGit()...)
	}
	return m, nil
}

// ownsCargoTarget says whether to override the user's choice of a target folder. Cargo would take what another checkout
// built there for this one's.
func (l *lease) ownsCargoTarget() bool {
	return l.contents.hasRust && (os.Getenv("CARGO_TARGET_DIR") != "" || l.contents.has("Cargo.toml"))
}

func (l *lease) copy() *Copy {
	c := &Copy{Root: l.move.To, Notes: slices.Clone(l.contents.notes), envIn: l.envIn, release: sync.OnceFunc(l.slot.release)}
	c.Env = c.EnvIn(l.pool.ws.Prefix())
	if l.pool.ws.IsRepo {
		c.Readable = append(c.Readable, l.objects())
	}
	if l.pool.ws.Root != l.pool.origin { // links lead to a worktree's dependencies, which lie in the state folder
		c.Readable = append(c.Readable, l.pool.ws.Root)
	}
	if len(l.contents.around) > 1 {
		c.Readable = append(c.Readable, l.slot.inFiles(""))
	} else if l.contents.hasPython {
		c.Readable = append(c.Readable, l.slot.inFiles(hookFolder))
	}
	return c
}

func (l *lease) envIn(dir string) []string {
	hook := ""
	if l.contents.hasPython {
		hook = l.slot.inFiles(hookFolder)
	}
	env := l.move.Env(hook, l.move.VirtualEnv(l.folders, dir))
	if slices.ContainsFunc(l.folders, deps.Folder.IsVirtualEnv) {
		// Either would write to the user's packages through the links.
		env = append(env, "PYTHONDONTWRITEBYTECODE=1", "UV_NO_SYNC=1")
	}
	if l.ownsCargoTarget() {
		env = append(env, "CARGO_TARGET_DIR="+filepath.Join(l.move.To, "target"))
	}
	if os.Getenv("GIT_INDEX_FILE") != "" { // as under a pre-commit hook
		env = append(env, "GIT_INDEX_FILE="+filepath.Join(l.move.To, ".git", "index"))
	}
	return append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(l.move.To))
}
