package workspace

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// Writes through a memory map raise no event until the file is closed.
	contentEvents = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
	nameEvents    = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
)

// watcher is an inotify instance. It has no goroutine: the kernel queues an event before the call that caused it
// returns, so reading the queue on demand sees every change that has finished.
type watcher struct {
	fd      int
	folders map[int][]*folder // one directory can be known under two paths while a move is being worked out
	buffer  []byte
}

// maxWatchers leaves most of a user's inotify instances, commonly 128, to editors and to the commands of runs.
const maxWatchers = 32

var watchers atomic.Int32

func newWatcher(root string) (*watcher, error) {
	if isRemote(root) {
		return nil, errors.ErrUnsupported
	}
	if watchers.Add(1) > maxWatchers {
		watchers.Add(-1)
		return nil, errNoWatcherFree
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		watchers.Add(-1)
		return nil, err
	}
	return &watcher{fd: fd, folders: map[int][]*folder{}, buffer: make([]byte, 32<<10)}, nil
}

// isRemote reports whether files under path can change without this kernel taking part.
func isRemote(path string) bool {
	var info unix.Statfs_t
	if unix.Statfs(path, &info) != nil {
		return false
	}
	switch uint32(info.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC:
		return true
	}
	return false
}

// add watches the directory that is at path now, in place of any that f stood for before.
func (w *watcher) add(f *folder, path string) error {
	const flags = unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK | unix.IN_DELETE_SELF
	id, err := unix.InotifyAddWatch(w.fd, path, contentEvents|nameEvents|flags)
	if err != nil || id == f.watch {
		return err
	}
	w.remove(f)
	f.watch = id
	w.folders[id] = append(w.folders[id], f)
	return nil
}

// addFile reports writes to a file, by whichever name, as events on the folder owner itself.
func (w *watcher) addFile(owner *folder, path string) (added bool, err error) {
	id, err := unix.InotifyAddWatch(w.fd, path, contentEvents|unix.IN_DONT_FOLLOW|unix.IN_MASK_ADD)
	if err != nil || w.folders[id] != nil {
		return false, err
	}
	w.folders[id] = []*folder{owner}
	return true, nil
}

func (w *watcher) remove(f *folder) {
	id := f.watch
	if id == 0 {
		return
	}
	f.watch = 0
	w.folders[id] = slices.DeleteFunc(w.folders[id], func(other *folder) bool { return other == f })
	if len(w.folders[id]) == 0 {
		delete(w.folders, id)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // fails only if the kernel has dropped the watch already
	}
}

// drain passes on the events that are queued now, and reports whether none was lost. It leaves later ones for the
// next call, so that a busy writer cannot keep it going.
func (w *watcher) drain(handle func(watchEvent)) (complete bool) {
	queued, err := unix.IoctlGetUint32(w.fd, unix.TIOCINQ)
	complete = err == nil
	for left := int(queued); left > 0; {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return false
		}
		if lostNone := w.dispatch(w.buffer[:n], handle); !lostNone {
			complete = false
		}
		left -= n
	}
	return complete
}

func (w *watcher) dispatch(events []byte, handle func(watchEvent)) (complete bool) {
	complete = true
	for len(events) >= unix.SizeofInotifyEvent {
		id := int(int32(binary.NativeEndian.Uint32(events)))
		mask := binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
		name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
		events = events[end:]

		if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 {
			complete = false
		}
		if name != "" && mask&unix.IN_ISDIR != 0 {
			name += "/"
		}
		for _, f := range w.folders[id] {
			handle(watchEvent{folder: f, name: name, renamed: mask&nameEvents != 0})
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.folders, id)
		}
	}
	return complete
}

func (w *watcher) close() error {
	defer watchers.Add(-1)
	return unix.Close(w.fd)
}
