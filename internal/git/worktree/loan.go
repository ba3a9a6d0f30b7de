package worktree

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox"
)

// A loan lasts as long as its folder, which is loansFolder/N in the home for the Nth of the record's Carried. That holds the
// layers of each sandbox that has the loan. While a loan is ending, its folder has the suffix, and holds the finished copy.
const (
	loansFolder  = ".tenon-loans"
	endingSuffix = ".ending"
	finishedCopy = "copy"
)

// Loan is a large folder of the user's packages that a worktree has not copied. The worktree has an empty folder in its
// place, on which a sandbox mounts the user's under an overlay. A Loan is for one sandbox, and not safe for concurrent use.
type Loan struct {
	sandbox.Mount
	// Name is its path from the top of the worktree.
	Name string

	record *record
	folder string
	// inUse is locked for as long as the Layers are a sandbox's.
	inUse *flock.Flock
}

func (r *record) loanOf(index int) *Loan {
	name := r.Carried[index]
	return &Loan{
		Mount: sandbox.Mount{Path: filepath.Join(r.Path, name), Source: filepath.Join(r.Checkout, name), Mode: sandbox.Overlaid},
		Name:  name, record: r, folder: filepath.Join(r.home, loansFolder, strconv.Itoa(index)),
	}
}

// loans returns those that last or are ending.
func (r *record) loans() (loans []*Loan) {
	for i := range r.Carried {
		if l := r.loanOf(i); l.Lasts() || exists(l.folder+endingSuffix) {
			loans = append(loans, l)
		}
	}
	return loans
}

// Loans returns the worktree's loans, to be opened or ended.
func Loans(tree event.Worktree) []*Loan {
	if r, ok := findRecord(tree.Path); ok {
		return r.loans()
	}
	return nil
}

// Files returns the files at root as commands see them, which for a run's worktree is with its loans.
func Files(root string) fs.FS {
	if r, ok := findRecord(root); ok {
		return r.files()
	}
	return os.DirFS(root)
}

func (r *record) files() fs.FS {
	sources := map[string]string{}
	for _, l := range r.loans() {
		sources[l.Name] = l.Source
	}
	return deps.Layered{Own: os.DirFS(r.Path), Sources: sources}
}

// Lasts reports whether the loan has not been ended, for this sandbox or another.
func (l *Loan) Lasts() bool { return exists(l.folder) }

// IsDisplaced reports whether someone outside the sandbox has removed the worktree's empty folder, or put files in it.
func (l *Loan) IsDisplaced() bool {
	dir, err := os.Open(l.Path)
	if err != nil {
		return true
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(1)
	return len(names) > 0
}

// Open gives the loan its Layers, unless it has ended. It first deals with what an earlier process has left: if that had
// installed something, it ends the loan. hidden is as for End.
func (l *Loan) Open(ctx context.Context, hidden func(string) bool) error {
	if err := l.finishEnding(l.Path); err != nil || !l.Lasts() {
		return err
	}
	if l.IsDisplaced() {
		return l.Drop()
	}
	locks, _ := fs.Glob(os.DirFS(l.folder), "*.lock") // the pattern is well formed
	for _, name := range locks {
		if err := l.tidyLayers(ctx, strings.TrimSuffix(name, ".lock"), hidden); err != nil || !l.Lasts() {
			return err
		}
	}
	l.useLayers(rand.Text())
	l.Without = deps.CachesIn(l.Source)
	if err := l.inUse.Lock(); err != nil {
		return err
	}
	if !exists(l.Source) {
		return nil // commands then find the worktree's own folder
	}
	return l.MakeLayers()
}

func (l *Loan) useLayers(name string) {
	l.Layers = filepath.Join(l.folder, name)
	l.inUse = flock.New(l.Layers + ".lock")
}

// tidyLayers deals with the layers of another sandbox, if that is gone.
func (l *Loan) tidyLayers(ctx context.Context, name string, hidden func(string) bool) error {
	left := *l
	left.useLayers(name)
	if free, err := left.inUse.TryLock(); !free {
		return err
	}
	defer left.Close()
	if left.IsWritten() {
		return left.End(ctx, l.Path, hidden, func() {})
	}
	return nil
}

// Patch covers the links and scripts that name the user's checkout with ones that name the worktree. It belongs before
// the loan is mounted.
func (l *Loan) Patch(ctx context.Context) error {
	entries, err := l.record.move().Changes(l.Name, ecosystem.IsCache)
	if err := errors.Join(err, os.RemoveAll(l.Patches())); err != nil || len(entries) == 0 {
		return err
	}
	var withParents []deps.Entry
	for _, e := range l.fromTop(entries) {
		withParents = append(append(withParents, deps.Parents(e.Path)...), e)
	}
	if err := os.Mkdir(l.Patches(), 0o755); err != nil {
		return err
	}
	return createAll(ctx, l.Patches(), withParents)
}

// fromTop keeps the entries below the loan's folder, and gives them their paths from there.
func (l *Loan) fromTop(entries []deps.Entry) (below []deps.Entry) {
	for _, e := range entries {
		var isBelow bool
		if e.Path, isBelow = strings.CutPrefix(e.Path, l.Name+"/"); isBelow {
			below = append(below, e)
		}
	}
	return below
}

// IsWritten reports whether the sandbox's commands have changed more than caches.
func (l *Loan) IsWritten() bool { return l.Layers != "" && l.WasWritten(ecosystem.IsCache) }

// End puts a real folder in the place of the empty one, which now lies at place. It has what the sandbox's commands see, but
// for the user's files that hidden reports by their absolute paths. The kernel then takes the mount out of every sandbox.
// awaitMounts must wait for a sandbox that is just starting.
func (l *Loan) End(ctx context.Context, place string, hidden func(string) bool, awaitMounts func()) error {
	if l.Lasts() {
		if err := l.makeCopy(ctx, hidden); err != nil {
			return fmt.Errorf("copy %s into the worktree: %w", l.Source, err)
		}
		if err := os.Rename(l.folder, l.folder+endingSuffix); err != nil {
			return err
		}
		awaitMounts()
	}
	return l.finishEnding(place)
}

func (l *Loan) makeCopy(ctx context.Context, hidden func(string) bool) (err error) {
	finished := filepath.Join(l.folder, finishedCopy)
	if err := deps.RemoveAll(finished); err != nil {
		return err
	}
	var written string
	var replaced map[string]bool
	if !exists(l.Layers) {
		err = os.Mkdir(finished, 0o755)
	} else if written, replaced, err = l.LinkWrites(); err == nil {
		err = os.Rename(written, finished)
	}
	if err != nil {
		return err
	}
	entries, err := l.record.move().Plan([]string{l.Name}, ecosystem.IsCache)
	if err != nil {
		return err
	}
	isReplaced := func(name string) bool { return replaced[name] }
	return createAll(ctx, finished, slices.DeleteFunc(l.fromTop(entries), func(e deps.Entry) bool {
		return slices.ContainsFunc(runner.Upwards(e.Path), isReplaced) || hidden(filepath.Join(l.Source, e.Path))
	}))
}

// finishEnding moves the finished copy, if there is one, to its place. Whatever has displaced the empty folder stays.
func (l *Loan) finishEnding(place string) error {
	ending := l.folder + endingSuffix
	if finished := filepath.Join(ending, finishedCopy); exists(finished) {
		if err := l.record.replaceEmpty(place, finished); err != nil {
			return fmt.Errorf("put the copy of %s into the worktree: %w", l.Source, err)
		}
	}
	return deps.RemoveAll(ending)
}

// replaceEmpty moves a folder of the home to a place in the worktree, unless more than an empty folder is there. Commands
// may have put links on the way to it.
func (r *record) replaceEmpty(place, folder string) error {
	home, err := os.OpenRoot(r.home)
	if err != nil {
		return err
	}
	defer home.Close()
	from, _ := filepath.Rel(r.home, folder) // all three are absolute
	to, _ := filepath.Rel(r.home, place)
	if info, err := home.Lstat(to); err == nil && (!info.IsDir() || errors.Is(home.Remove(to), fs.ErrExist)) {
		return nil
	}
	if err := home.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return home.Rename(from, to)
}

// Drop ends the loan without a copy.
func (l *Loan) Drop() error { return deps.RemoveAll(l.folder) }

// Close lets go of the Layers. If they were written, they stay for the next Open.
func (l *Loan) Close() {
	if l.inUse == nil {
		return
	}
	if !l.IsWritten() && deps.RemoveAll(l.Layers) == nil {
		_ = os.Remove(l.inUse.Path()) // or the next Open does
	}
	_ = l.inUse.Unlock() // the end of the process would
}
