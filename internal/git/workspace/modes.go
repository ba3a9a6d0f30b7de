package workspace

import (
	"fmt"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path"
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

func permissionsOf(info fs.FileInfo) permissions {
	mode := info.Mode()
	if !hasPermissions || mode&fs.ModeSymlink != 0 || mode.Perm() == usualPermissions(mode) {
		return 0
	}
	return permissions(mode.Perm()) | isUnusual
}

// usualPermissions are those that this process gives a new folder, executable file or other file.
func usualPermissions(kind fs.FileMode) fs.FileMode {
	if kind.IsDir() || kind&0o100 != 0 {
		return 0o777 &^ umask
	}
	return 0o666 &^ umask
}

// bitsFor returns the permission bits, for a file or folder of that kind.
func (p permissions) bitsFor(kind fs.FileMode) fs.FileMode {
	if p == 0 {
		return usualPermissions(kind)
	}
	return fs.FileMode(p).Perm()
}

// noteFolder adds a folder's permissions, if they are unusual.
func (m modes) noteFolder(root, dir string) {
	if info, err := os.Lstat(onDisk(root, dir)); err == nil && permissionsOf(info) != 0 {
		m[dir] = permissionsOf(info)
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
		found.noteFolder(r.root, f.folder.path)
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
func ignoredModes(root string, files []foundFile) modes {
	found := modes{}
	seen := map[string]bool{".": true}
	for _, f := range files {
		found[f.path] = permissionsOf(f.info)
		for dir := path.Dir(f.path); !seen[dir]; dir = path.Dir(dir) {
			seen[dir] = true
			found.noteFolder(root, dir+"/")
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

// modes stores a list of permissions as a blob, and returns its id, or "" if all are usual. Each entry is the octal
// permissions, a space, the path and a NUL.
func (b *batch) modes(m modes) (string, error) {
	var data []byte
	for _, path := range slices.Sorted(maps.Keys(m)) {
		if m[path] != 0 {
			data = fmt.Appendf(data, "%o %s\x00", m[path]&^isUnusual, path)
		}
	}
	if data == nil {
		return "", nil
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
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(data), "\x00"), "\x00") {
		octal, path, _ := strings.Cut(entry, " ")
		bits, err := strconv.ParseUint(octal, 8, 9)
		if err != nil {
			return nil, fmt.Errorf("the list of permissions %s is damaged: %w", id, err)
		}
		m[path] = permissions(bits) | isUnusual
	}
	return m, nil
}
