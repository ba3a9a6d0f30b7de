package reaper

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"
)

// When a file or a folder is replaced outside the sandbox, as by an editor that saves by renaming, the kernel drops the
// mount that hid it. A thread that keeps its capabilities, and starts no command, mounts it again.

// The times between two looks, in nanoseconds. The kernel reports a dropped mount just before the new file has its
// name, and reports nothing if the old file was first moved aside.
const (
	lookSoon  = 500_000
	lookLater = 50_000_000
)

// cover is a mount that hides a path, with the identity of what it shows there.
type cover struct {
	step          Step
	device, inode uint64
}

// keeper keeps the covers in place.
type keeper struct {
	mu     sync.Mutex
	covers []cover
	// requests is served by the thread that can mount. It closes each channel once every cover is in place.
	requests chan chan struct{}
}

// hides reports whether a step may put something else in the place of a user's file or folder.
func (s Step) hides() bool {
	isEmptyFolder := s.Op == Mount && s.Source == "tmpfs" && s.Path != "/dev" && s.Path != "/dev/shm"
	return isEmptyFolder || s.Op == Bind && s.Source != s.Path && s.Flags&mountReadOnly != 0
}

// startKeeper sets a thread aside. It must be called before the steps are carried out, as a later thread may inherit
// their confinement. It returns nil if no step hides anything.
func startKeeper(steps []Step) *keeper {
	needed := false
	for _, s := range steps {
		needed = needed || s.hides()
	}
	if !needed {
		return nil
	}
	k := &keeper{requests: make(chan chan struct{})}
	go func() {
		runtime.LockOSThread()
		for done := range k.requests {
			k.mountAgain()
			close(done)
		}
	}()
	k.ask()
	return k
}

// keep notes what the steps have put in place, and watches it from then on.
func (k *keeper) keep(steps []Step) {
	if k == nil {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range steps {
		var shown syscall.Stat_t
		if !s.hides() || syscall.Lstat(s.Path, &shown) != nil {
			continue
		}
		if isLentFolder := s.Op == Bind && shown.Mode&syscall.S_IFMT == syscall.S_IFDIR; !isLentFolder {
			k.covers = append(k.covers, cover{s, shown.Dev, shown.Ino})
		}
	}
	go k.watch()
}

// restore returns once every cover is in place.
func (k *keeper) restore() {
	if k == nil {
		return
	}
	k.mu.Lock()
	dropped := false
	for _, c := range k.covers {
		dropped = dropped || c.isDropped()
	}
	k.mu.Unlock()
	if dropped {
		k.ask()
	}
}

func (k *keeper) ask() {
	done := make(chan struct{})
	k.requests <- done
	<-done
}

// isDropped reports whether something other than the cover is at its path. A link leads to a path that has its own rule.
func (c cover) isDropped() bool {
	var now syscall.Stat_t
	if syscall.Lstat(c.step.Path, &now) != nil || now.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		return false
	}
	return now.Dev != c.device || now.Ino != c.inode
}

func (k *keeper) mountAgain() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, c := range k.covers {
		var shown syscall.Stat_t
		// One that fails is tried again at the next look.
		if c.isDropped() && c.step.mountAgain() == nil && syscall.Lstat(c.step.Path, &shown) == nil {
			k.covers[i] = cover{c.step, shown.Dev, shown.Ino}
		}
	}
}

func (s Step) mountAgain() error {
	s.Optional = true
	if s.Op == Mount {
		s.Flags |= syscall.MS_RDONLY
		return s.mount()
	}
	tree, err := cloneTree(s.Source)
	if err != nil {
		return err
	}
	return s.attach(tree)
}

// watch restores the covers for the commands that are running already.
func (k *keeper) watch() {
	const urgentData = 2
	// If the list of mounts cannot be opened, the descriptor is -1, and only the time ends a wait.
	mounts, _ := syscall.Open("/proc/self/mountinfo", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	wait := int64(lookLater)
	for {
		request := struct {
			fd              int32
			events, revents int16
		}{fd: int32(mounts), events: urgentData}
		timeout := syscall.NsecToTimespec(wait)
		changed, _, _ := syscall.Syscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&timeout)), 0, 0, 0)
		k.restore()
		wait = min(2*wait, lookLater)
		if changed != 0 {
			wait = lookSoon
		}
	}
}
