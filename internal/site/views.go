package site

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/inuse"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/sandbox"
)

// view is a protected path that commands see through an overlay. They cannot move it, but they can move a folder above it.
type view struct {
	path string
	// handle tells where it has been moved to. It is nil if the path could not be opened.
	handle *os.File
	// journals are those that it had when the sandbox was laid out, if it is a database.
	journals map[string]fs.FileInfo
}

func newView(path string) *view {
	v := &view{path: path}
	v.renew()
	return v
}

// renew takes note of the file that is at the path, for a new sandbox.
func (v *view) renew() {
	v.close()
	v.handle, _ = os.OpenFile(v.path, stamp.OpenFlags, 0)
	v.journals = map[string]fs.FileInfo{}
	for _, path := range inuse.Journals(v.path) {
		if info, err := os.Lstat(path); err == nil {
			v.journals[path] = info
		}
	}
}

func (v *view) close() {
	if v.handle != nil {
		v.handle.Close()
	}
}

// movedTo returns the path that it has, or "" if that is the one that it had or it is gone.
func (v *view) movedTo() string {
	if v.handle == nil {
		return ""
	}
	now, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(v.handle.Fd())))
	if _, err := os.Lstat(now); err != nil || now == v.path {
		return ""
	}
	return now
}

// follow accepts a move that the user has made.
func (v *view) follow() {
	if now := v.movedTo(); now != "" {
		v.path = now
	}
}

// moveViewsBack undoes the moves that a command has made. The caller has locked p.
func (p *protection) moveViewsBack() {
	for _, v := range p.views {
		now := v.movedTo()
		// A new base name is the user's doing.
		if now == "" || filepath.Base(now) != filepath.Base(v.path) {
			continue
		}
		if p.moveBack(now, v.path) == nil {
			p.note([]backup.Finding{{Outcome: backup.PutBack, Path: p.name(v.path)}})
			continue
		}
		p.note([]backup.Finding{{Outcome: backup.Left, Path: p.name(v.path), Kept: now}})
		v.path = now
	}
}

func (p *protection) moveBack(from, to string) error {
	root, err := os.OpenRoot(p.site.Files.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(p.name(to)); err == nil {
		return fs.ErrExist
	}
	if err := root.MkdirAll(filepath.Dir(p.name(to)), 0o755); err != nil {
		return err
	}
	return root.Rename(p.name(from), p.name(to))
}

// completeMove writes to the real folder a file of the project's that a command has moved into a view. Dropping it
// would leave the move half done, with the file gone.
func (p *protection) completeMove(written, target string) {
	info, err := os.Lstat(written)
	if err != nil || !wasMoved(info) || !p.site.Files.HasRecorded(written) {
		return
	}
	_ = p.copyInto(p.name(target), written, info) // the write is then named as dropped, and an undo has the file
}

// wasMoved tells a moved file from one that was written where it is: it has kept the time of its last write.
func wasMoved(info fs.FileInfo) bool {
	s := stamp.Of(info)
	return s.Changed-s.Modified > int64(stamp.FineTick)
}

func (p *protection) copyInto(name, from string, info fs.FileInfo) error {
	root, err := os.OpenRoot(p.site.Files.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	content, err := os.ReadFile(from)
	if err == nil {
		err = root.MkdirAll(filepath.Dir(name), 0o777)
	}
	if err != nil {
		return err
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Chmod(info.Mode().Perm()), f.Close(), root.Chtimes(name, time.Time{}, info.ModTime()))
}

// dropped names the writes that have ended with a sandbox. A journal that commands left beside the view of a database
// belongs to that view, and would damage the real one.
func (p *protection) dropped(d sandbox.Dropped) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if d.Changed {
		p.flags = append(p.flags, event.Flagged{Flag: event.FlagWritesDropped, Subject: p.name(d.Path)})
	}
	for _, v := range p.views {
		if v.path != d.Path {
			continue
		}
		left := slices.DeleteFunc(inuse.Journals(v.path), func(path string) bool {
			info, err := os.Lstat(path)
			return err != nil || v.journals[path] != nil && os.SameFile(info, v.journals[path])
		})
		p.note(p.copies.RemoveJournals(v.path, left))
	}
}
