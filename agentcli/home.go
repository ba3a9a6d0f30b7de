package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/lookup"
)

// A lease's folder holds the home, which the CLI can write, and beside it a ledger, which it cannot.
const (
	homeFolder = "home"
	ledgerFile = "lease.json"
	lockFile   = "lease.lock"
)

// Home is a lease on a clean home. It fits one CLI and one run at a time, and only its owner disposes of it.
type Home struct {
	agent Agent
	path  string
	// temporary is nil for a lease in the caller's own folder.
	temporary *scratch

	mu       sync.Mutex
	disposed bool
	// inUse is held while a run lasts, against other processes too.
	inUse  *flock.Flock
	seeded []string
	// ledgerMu is held while the ledger is read or rewritten. Windows cannot replace a file that is being read.
	ledgerMu sync.Mutex
}

// Path is the value of the CLI's home variable.
func (h *Home) Path() string { return h.path }

// ledger is what a lease remembers from one process to the next.
type ledger struct {
	Agent Agent `json:"agent"`
	// Conversations hold the tokens that have been reported of each.
	Conversations map[string][]spent `json:"conversations"`
	// Links name the user's file behind each shared one, while a run lasts.
	Links map[string]sharedFile `json:"links"`
}

// Lease returns a clean home in dir. Given the same folder again, even by another process, it holds the
// same conversations. With no dir the home is temporary: a sweep removes it if the caller dies.
func (r *Runner) Lease(agent Agent, dir string) (h *Home, err error) {
	if _, err := describe(agent); err != nil {
		return nil, err
	}
	h = &Home{agent: agent}
	if dir == "" {
		if h.temporary, err = r.newScratch(); err != nil {
			return nil, err
		}
		dir = h.temporary.path
	}
	if h.path, err = filepath.Abs(filepath.Join(dir, homeFolder)); err != nil {
		return nil, err
	}
	switch owner := h.ledger().Agent; {
	case owner == "" && lookup.Exists(h.path):
		return nil, fmt.Errorf("%s is there already and is no lease; name another folder", h.path)
	case owner != "" && owner != agent:
		return nil, fmt.Errorf("%s is a lease for %s; name another folder for %s", dir, owner, agent)
	}
	if err := errors.Join(os.MkdirAll(dir, 0o700), h.note(func(l *ledger) { l.Agent = agent }), os.MkdirAll(h.path, 0o700)); err != nil {
		return nil, fmt.Errorf("make a clean home: %w", err)
	}
	return h, nil
}

// Env returns the variable that points the CLI at the home.
func (h *Home) Env() []string {
	d, err := describe(h.agent)
	if err != nil {
		return nil
	}
	return []string{d.homeVariable + "=" + h.path}
}

// Seeded lists the files that the last run was given, relative to Path.
func (h *Home) Seeded() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.seeded)
}

// Dispose removes the home with its conversations. It may be called again, but not while a run uses the home.
func (h *Home) Dispose() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.disposed || h.path == "" {
		return nil
	}
	lock, free := h.lock()
	if !free {
		return errors.New("a run is using the home; wait for it to end")
	}
	h.disposed = true
	h.unlink()
	err := errors.Join(os.RemoveAll(h.path), os.Remove(h.ledgerPath()), lock.Close())
	os.Remove(lock.Path())
	if h.temporary != nil {
		h.temporary.remove()
	}
	os.Remove(filepath.Dir(h.path)) // this fails if the caller keeps more there
	return err
}

func (h *Home) acquire(agent Agent) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.disposed || h.ledger().Agent == "":
		return errors.New("the home has been disposed of, or did not come from Lease")
	case h.agent != agent:
		return fmt.Errorf("the home is a lease for %s, and does not fit %s", h.agent, agent)
	}
	lock, free := h.lock()
	if !free {
		return errors.New("another run is using the home; take a lease for each")
	}
	h.inUse = lock
	h.seeded = nil
	return nil
}

// lock tries to lock the lease. It reports false only if another has the lock. Whatever else may be wrong with the
// folder shows when it is used.
func (h *Home) lock() (lock *flock.Flock, free bool) {
	lock = flock.New(filepath.Join(filepath.Dir(h.path), lockFile))
	free, err := lock.TryLock()
	return lock, free || err != nil
}

// release ends a run's use of the home. It removes all that the run was given, as settings may contain keys, and the
// backups that Claude Code makes of them.
func (h *Home) release() {
	h.unlink()
	h.mu.Lock()
	defer h.mu.Unlock()
	if root, err := os.OpenRoot(h.path); err == nil {
		for _, name := range append([]string{"backups"}, h.seeded...) {
			if _, kept := h.ledger().Links[name]; !kept {
				_ = root.RemoveAll(name) // the next run replaces it
			}
		}
		root.Close()
	}
	h.inUse.Close()
}

func (h *Home) ledgerPath() string { return filepath.Join(filepath.Dir(h.path), ledgerFile) }

func (h *Home) ledger() ledger {
	h.ledgerMu.Lock()
	defer h.ledgerMu.Unlock()
	return h.readLedger()
}

func (h *Home) readLedger() ledger {
	l := ledger{Conversations: map[string][]spent{}, Links: map[string]sharedFile{}}
	text, _ := os.ReadFile(h.ledgerPath())
	_ = json.Unmarshal(text, &l) // with none, the folder is no lease
	return l
}

// note changes the ledger on disk.
func (h *Home) note(change func(*ledger)) error {
	h.ledgerMu.Lock()
	defer h.ledgerMu.Unlock()
	l := h.readLedger()
	change(&l)
	text, err := json.Marshal(l)
	if err != nil {
		return err
	}
	return replaceFile(h.ledgerPath(), text)
}

func (h *Home) knows(conversation string) bool {
	if h == nil {
		return false
	}
	_, known := h.ledger().Conversations[conversation]
	return known
}

// place clears the way for a file, and then has it made. An earlier run's model may have left links there.
func (h *Home) place(name string, create func(root *os.Root) error) error {
	root, err := os.OpenRoot(h.path)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(filepath.Dir(name)); err == nil && !info.IsDir() {
		_ = root.Remove(filepath.Dir(name)) // MkdirAll reports it
	}
	if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.RemoveAll(name)); err != nil {
		return err
	}
	h.mu.Lock()
	if !slices.Contains(h.seeded, name) {
		h.seeded = append(h.seeded, name)
	}
	h.mu.Unlock()
	return create(root)
}

func (h *Home) write(name string, content []byte) error {
	return h.place(name, func(root *os.Root) error { return root.WriteFile(name, content, 0o600) })
}

// link shares the user's file, which a signInKeeper then keeps the same on both sides. It tries a hard link, a
// symbolic one and a copy. The path that it returns is that of a file which a sandbox must then leave writable.
func (h *Home) link(name, original string) (needed string, err error) {
	if original, err = filepath.EvalSymlinks(original); err != nil {
		return "", err
	}
	content, err := os.ReadFile(original)
	if err != nil {
		return "", err
	}
	if err := h.note(func(l *ledger) { l.Links[name] = newSharedFile(original, content) }); err != nil {
		return "", err
	}
	err = h.place(name, func(root *os.Root) error {
		if os.Link(original, filepath.Join(h.path, name)) == nil {
			return nil
		}
		if root.Symlink(original, name) == nil {
			needed = original
			return nil
		}
		return root.WriteFile(name, content, 0o600)
	})
	return needed, err
}

// unlink takes the sign-in out of the home. One that the CLI renewed by replacing the file goes back to the user first.
func (h *Home) unlink() {
	root, err := os.OpenRoot(h.path)
	if err != nil {
		return
	}
	defer root.Close()
	for name, shared := range h.ledger().Links {
		if _, err := shared.copyRenewalBack(root, name); err != nil {
			continue // the home has the only copy of the renewed sign-in, so it stays there
		}
		if err := root.RemoveAll(name); err == nil {
			_ = h.note(func(l *ledger) { delete(l.Links, name) }) // with the file gone, the entry does no harm
		}
	}
}
