package scratch

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox"
)

// lease turns a slot into a Copy.
type lease struct {
	pool     *Pool
	slot     *slot
	contents *contents
	order    Order
	// folder is where the project's files lie, and root is where commands see them.
	folder, root string
	mirror       *mirror
	// overlays maps the folders that are mounted into the copy to their sources.
	overlays map[string]string
	// lentFiles are those that Copy.Lend wrote.
	lentFiles []string
	// hidden lists the paths, from the top, that the copy must not have.
	hidden []string
	// historyLock is nil unless the copy borrows objects of tenon's own.
	historyLock io.Closer
}

func newLease(p *Pool, s *slot, wanted *contents, order Order) *lease {
	l := &lease{pool: p, slot: s, contents: wanted, order: order, folder: s.inFiles(wanted.top), overlays: map[string]string{}}
	l.root = l.folder
	l.hidden = withheld.NamesBelow(p.origin, p.hiddenPaths())
	if order.Stock.Mounts && !order.InSlot {
		l.root = p.origin
	}
	return l
}

func (l *lease) fill(ctx context.Context) (*Copy, error) {
	if err := l.plan(); err != nil {
		return nil, err
	}
	if err := l.write(ctx); err != nil {
		return nil, err
	}
	c := &Copy{Folder: l.folder, Files: deps.Layered{Own: os.DirFS(l.folder), Sources: l.overlays}, lease: l, release: sync.OnceFunc(l.release)}
	c.Area = sandbox.Area{Root: l.root, Origin: l.pool.origin, Disposable: !l.order.InSlot, Readable: []string{l.slot.lent("")}}
	if err := errors.Join(deps.RemoveAll(l.slot.lent("")), os.Mkdir(l.slot.lent(""), 0o755)); err != nil {
		return nil, err
	}
	if l.order.Stock.Mounts {
		l.addMounts(c)
	} else {
		c.Notes = slices.Clone(l.contents.notes)
	}
	if l.root == l.folder {
		c.Area.Readable = append(c.Area.Readable, l.slot.inFiles(""))
	}
	if err := l.addRepository(ctx, c); err != nil {
		return nil, err
	}
	return c, l.addEnv(c)
}

// plan tells the mirror what the slot must contain. Of two things with one path, the first stays.
func (l *lease) plan() error {
	c := l.contents
	stock := l.order.Stock
	l.mirror = newMirror(l.slot, c)
	l.mirror.wantEntries("", c.around...)
	l.mirror.wantTree(c.top, l.visibleFiles(c.files))
	if err := l.wantClones(l.order.Seeds, l.pool.origin); err != nil {
		return err
	}
	for _, layer := range l.order.Layers {
		if err := l.wantMountedOrCloned(layer.Paths, layer.Folder, layer.MadeAt); err != nil {
			return err
		}
	}
	saved := slices.DeleteFunc(slices.Clone(stock.Saved), func(f workspace.File) bool { return l.leavesOut(f.Path) })
	l.mirror.wantTree(c.top, l.visibleFiles(saved))
	l.mirror.wantEntries(c.top, stock.rules.PublicParts(stock.LeftOut)...)
	fromCheckout := slices.DeleteFunc(slices.Concat(stock.Packages, stock.Data, stock.Files), l.leavesOut)
	return l.wantMountedOrCloned(fromCheckout, l.pool.origin)
}

// leavesOut reports whether a path of the Stock must stay out of the copy.
func (l *lease) leavesOut(name string) bool {
	return slices.Contains(l.order.Without, name) || slices.Contains(l.order.Stock.Tainted, name)
}

// wantMountedOrCloned mounts the folders among the paths where it can, and clones the rest.
func (l *lease) wantMountedOrCloned(paths []string, from ...string) error {
	var clones []string
	for _, name := range paths {
		source := filepath.Join(from[0], filepath.FromSlash(name))
		inSlot := l.contents.top + "/" + name
		info, err := os.Lstat(source)
		switch {
		case err != nil, l.mirror.named[inSlot] != nil, l.isOverlaid(name):
			// It is gone, or its place is taken.
		case info.IsDir() && l.order.Stock.Mounts:
			l.mirror.wantEntries(l.contents.top, append(deps.Parents(name), deps.Entry{Path: name})...)
			if l.mirror.named[inSlot] != nil {
				l.overlays[name] = source
			}
		default:
			clones = append(clones, name)
		}
	}
	return l.wantClones(clones, from...)
}

func (l *lease) isOverlaid(name string) bool {
	return slices.ContainsFunc(runner.Upwards(name), func(above string) bool { return l.overlays[above] != "" })
}

func (l *lease) wantClones(paths []string, from ...string) error {
	entries, err := deps.Move{From: append(from, l.pool.origin), To: l.root}.Plan(paths, ecosystem.IsCache)
	l.mirror.wantEntries(l.contents.top, l.visibleEntries(entries)...)
	return err
}

// write brings the slot's files in line with the plan. The ledger is absent meanwhile, so that a slot which a killed
// process left half written is not trusted.
func (l *lease) write(ctx context.Context) error {
	m := l.mirror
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
	if m.keptBuild { // what is written must be newer than all that was built
		if err := l.slot.awaitTick(); err != nil {
			return err
		}
	}
	if err := m.write(ctx, missing, func(files []workspace.File) error { return l.pool.ws.Export(ctx, files, l.folder) }); err != nil {
		return err
	}
	return m.record(l.contents.tree)
}

// addMounts shows the copy at the checkout's path, which installed packages name, and at its own if commands start there.
func (l *lease) addMounts(c *Copy) {
	c.Area.Mounts = append(c.Area.Mounts, sandbox.Mount{Path: l.pool.origin, Source: l.folder, Mode: sandbox.Direct})
	for name, source := range l.overlays {
		caches := deps.CachesIn(source)
		for _, top := range slices.Compact([]string{l.pool.origin, l.root}) {
			c.Area.Mounts = append(c.Area.Mounts, sandbox.Mount{Path: filepath.Join(top, name), Source: source, Mode: sandbox.Overlaid, Without: caches})
		}
	}
}

func (l *lease) addEnv(c *Copy) (err error) {
	originals := []string{l.pool.origin}
	for _, layer := range l.order.Layers {
		originals = append(originals, layer.MadeAt)
	}
	c.Env = &install.Env{User: os.Environ()}
	c.Env.SetAll(deps.Move{From: originals, To: l.root}.Env())
	ecosystem.Enter(install.Copy{
		Root: l.root, Files: c.Files, Dir: l.order.Dir, Originals: originals, Packages: slices.DeleteFunc(slices.Clone(l.order.Stock.Packages), l.leavesOut),
		Hook: func(folder, name, text string) string {
			dir := l.slot.lent(folder)
			err = errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
			return dir
		},
	}, c.Env)
	if c.Env.Get("GIT_INDEX_FILE") != "" { // as under a pre-commit hook
		c.Env.Set("GIT_INDEX_FILE", filepath.Join(l.root, ".git", "index"))
	}
	c.Env.Set("GIT_CEILING_DIRECTORIES", filepath.Dir(l.root))
	c.Area.Env = c.Env.Changes()
	return err
}
