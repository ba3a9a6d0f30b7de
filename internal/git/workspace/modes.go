package workspace

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// modes holds the permissions that are not those of a new file or folder, by path from Root. A folder's ends in a
// slash. A tree says only whether a file is executable, so an undo needs these beside it.
type modes map[string]permissions

// permissions are a file's or a folder's permission bits with the bit isUnusual, or 0 for the usual ones.
type permissions uint16

// isUnusual tells the permissions 0000 from the usual ones.
const isUnusual permissions = 1 << 15

// permissionsOf returns a file's or a folder's permissions, given the umask that makes the usual ones.
func permissionsOf(info fs.FileInfo, mask fs.FileMode) permissions {
	mode := info.Mode()
	if !hasPermissions || mode&fs.ModeSymlink != 0 || mode.Perm() == usualPermissions(mode, mask) {
		return 0
	}
	return permissions(mode.Perm()) | isUnusual
}

// usualPermissions are those that a umask gives a new folder, executable file or other file.
func usualPermissions(kind, mask fs.FileMode) fs.FileMode {
	if kind.IsDir() || kind&0o100 != 0 {
		return 0o777 &^ mask
	}
	return 0o666 &^ mask
}

// readUmask returns the umask that the store's lists of permissions go by: that of the first process to ask.
// So a list means the same to an undo that is started with another one. The store must be open.
func (s *store) readUmask() fs.FileMode {
	path := filepath.Join(s.dir, "umask")
	if mask, err := strconv.ParseUint(string(readIfRegular(path)), 8, 9); err == nil {
		return fs.FileMode(mask)
	}
	_ = s.writeFile(path, writeParts(fmt.Appendf(nil, "%o", uint32(umask)))) // a store that cannot be written fails the snapshot
	return umask
}

// bitsFor returns the permission bits, for a file or folder of that kind.
func (p permissions) bitsFor(kind, mask fs.FileMode) fs.FileMode {
	if p == 0 {
		return usualPermissions(kind, mask)
	}
	return fs.FileMode(p).Perm()
}

// noteFolder adds a folder's permissions, if they are unusual.
func (r *recorder) noteFolder(m modes, dir string) {
	info, err := os.Lstat(onDisk(r.root, dir))
	if err != nil {
		return
	}
	if p := permissionsOf(info, r.store.umask()); p != 0 {
		m[dir] = p
	}
}

// differing yields the paths whose permissions are not the same in both.
func (m modes) differing(other modes) iter.Seq[string] {
	paths := map[string]bool{}
	for _, side := range []modes{m, other} {
		for path := range side {
			if m[path] != other[path] {
				paths[path] = true
			}
		}
	}
	return maps.Keys(paths)
}

// noteModes keeps the unusual permissions of a folder that a snapshot has recorded, and of the files in it.
func (r *recorder) noteModes(f plannedFolder) {
	found := modes{}
	if f.folder.path != "" {
		r.noteFolder(found, f.folder.path)
	}
	for _, e := range f.entries {
		if e.record.permissions != 0 {
			found[f.folder.path+e.name] = e.record.permissions
		}
	}
	if len(found) == 0 {
		found = nil
	}
	f.folder.modes = found
}

// ignoredModes returns the unusual permissions of saved files, and of the folders above them.
func (r *recorder) ignoredModes(files []foundFile) modes {
	found := modes{}
	seen := map[string]bool{".": true}
	for _, f := range files {
		if f.inToolsCache {
			continue
		}
		found[f.path] = permissionsOf(f.info, r.store.umask())
		for dir := path.Dir(f.path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			r.noteFolder(found, dir+"/")
		}
	}
	return found
}

// saveModes stores the permissions that the last snapshot and the last saving of ignored files saw.
func (w *Workspace) saveModes(ofIgnored modes) (id string, err error) {
	all := maps.Clone(ofIgnored)
	w.recorder.lock <- struct{}{}
	w.scanner.mu.Lock()
	w.scanner.root.each(func(f *folder) { maps.Copy(all, f.modes) })
	w.scanner.mu.Unlock()
	w.recorder.unlock()
	err = w.recorder.store.write(func(b *batch) (err error) {
		id, err = b.modes(all)
		return err
	})
	return id, err
}

// modes stores a list of permissions as a blob, and returns its id. Each entry is the octal
// permissions, a space, the path and a NUL.
func (b *batch) modes(m modes) (string, error) {
	var data []byte
	for _, path := range slices.Sorted(maps.Keys(m)) {
		if m[path] != 0 {
			data = fmt.Appendf(data, "%o %s\x00", m[path]&^isUnusual, path)
		}
	}
	id, err := b.blob(data)
	return b.store.hex(id), err
}

func (s *store) readModes(id string) (modes, error) {
	m := modes{}
	if id == "" {
		return m, nil
	}
	ids, err := s.parseIDs(id)
	if err != nil {
		return nil, err
	}
	data, err := s.read(ids[0])
	if err != nil {
		return nil, err
	}
	for entry := range strings.FieldsFuncSeq(string(data), func(r rune) bool { return r == 0 }) {
		octal, path, _ := strings.Cut(entry, " ")
		bits, err := strconv.ParseUint(octal, 8, 9)
		if err != nil {
			return nil, fmt.Errorf("the list of permissions %s is damaged: %w", id, err)
		}
		m[path] = permissions(bits) | isUnusual
	}
	return m, nil
}
