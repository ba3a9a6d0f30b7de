package withheld

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Limits on what looseCopies reads for each name, as it runs for every sandbox.
const (
	maxLooseFiles = 500
	maxLooseBytes = 4 << 20
)

// looseCopies returns the ids of the loose objects that hold what the files at and below the names hold. "git add" leaves
// one behind, although the file is taken out of the index again and no commit ever has it.
func (r repository) looseCopies(checkout string, names []string) (ids []string) {
	for _, name := range names {
		files := 0
		room := int64(maxLooseBytes)
		_ = filepath.WalkDir(filepath.Join(checkout, name), func(path string, _ fs.DirEntry, _ error) error {
			files++
			if files > maxLooseFiles {
				return fs.SkipAll
			}
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && info.Size() <= room {
				room -= info.Size()
				ids = append(ids, r.looseCopyOf(path)...)
			}
			return nil
		})
	}
	return ids
}

func (r repository) looseCopyOf(path string) (ids []string) {
	content, _ := os.ReadFile(path) // git could not read it either
	for _, id := range blobIDs(content) {
		if _, err := os.Stat(filepath.Join(r.objects, id[:2], id[2:])); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// blobIDs returns the id of a file's content in each of git's formats.
func blobIDs(content []byte) []string {
	object := fmt.Appendf(nil, "blob %d\x00%s", len(content), content)
	return []string{fmt.Sprintf("%x", sha1.Sum(object)), fmt.Sprintf("%x", sha256.Sum256(object))}
}
