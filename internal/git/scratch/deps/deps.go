// Package deps carries what a project needs from outside its tree into another folder: ignored files, the neighbours that
// its manifests name, and its environment. Whatever led back to the project's own code is made to lead to the other folder.
//
//	entries, err := deps.Move{From: []string{root}, To: copy}.Plan(paths, isCache)
//	// ... Create each entry, in order ...
//
// Nothing is ever written to the original, and nothing is copied by way of a link.
package deps

import (
	"os"
	"path/filepath"
)

func onDisk(root, name string) string { return filepath.Join(root, filepath.FromSlash(name)) }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
