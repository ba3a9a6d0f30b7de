package proc

import (
	"errors"
	"os"
	"sync"

	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// ownProgram stays valid when the program's file is replaced or deleted.
const ownProgram = "/proc/self/exe"

// Init must be the first call in main and in TestMain. If this process was
// started to look after a Shell's commands, it does that and exits.
func Init() { reaper.ServeIfAsked() }

func newLauncher() launcher {
	if _, err := os.Stat(ownProgram); err != nil {
		return &groupLauncher{} // no /proc, as in a bare chroot
	}
	return &reaperLauncher{}
}

// reaperLauncher starts commands through a reaper process, and replaces one that dies.
type reaperLauncher struct {
	// starting is read-locked while a command is on its way to the reaper.
	starting sync.RWMutex
	mu       sync.Mutex
	closed   bool
	link     *reaperLink
}

func (l *reaperLauncher) warm(jail *Jail) { _, _ = l.connect(jail) } // start reports the failure

func (l *reaperLauncher) connect(jail *Jail) (*reaperLink, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return nil, ErrClosed
	}
	if l.link != nil && !l.link.isGone() {
		return l.link, nil
	}
	var err error
	l.link, err = startJailed(jail)
	return l.link, err
}

func (l *reaperLauncher) start(p program) (child, error) {
	l.starting.RLock()
	defer l.starting.RUnlock()
	for retried := false; ; retried = true {
		link, err := l.connect(p.jail)
		if err != nil {
			return child{}, err
		}
		started, err := link.start(p)
		// A retry runs nothing twice: errNotDelivered means that the reaper died before it had the whole command.
		if retried || !errors.Is(err, errNotDelivered) {
			return started, err
		}
	}
}

func (l *reaperLauncher) rest(safe func() bool) {
	l.starting.Lock()
	defer l.starting.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.link != nil && l.link.isIdle() && safe() {
		l.link.close()
		l.link = nil
	}
}

func (l *reaperLauncher) hasProcesses() bool {
	l.starting.Lock()
	defer l.starting.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.link != nil && !l.link.isIdle()
}

func (l *reaperLauncher) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	if l.link != nil {
		l.link.close()
	}
	return nil
}

// EndMarked ends every process whose environment gives the variable that value, with its descendants.
// It keeps no process id from earlier, so an id that has been reused cannot mislead it.
func EndMarked(name, value string) { reaper.EndMarked(name + "=" + value) }
