// Package deps carries what a project needs from outside its tree into another folder: ignored files, the neighbours that
// its manifests name, and its environment. Whatever led back to the project's own code is made to lead to the other folder.
//
//	entries, err := deps.Move{From: []string{root}, To: copy}.Plan(paths, isCache)
//	// ... Create each entry, in order ...
//
// Nothing is ever written to the original, and nothing is copied by way of a link.
package deps

import (
	"io/fs"
	"os"
	"path/filepath"
)

func onDisk(root, name string) string { return filepath.Join(root, filepath.FromSlash(name)) }

// ListFolder describes a folder's entries, in no order and without following links.
func ListFolder(dir string) ([]fs.FileInfo, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}
