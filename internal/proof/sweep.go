package proof

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// Sweep removes the results and installs that were last used longer ago than unusedFor, and what killed proofs left behind.
func Sweep(stateDir string, unusedFor time.Duration, dryRun bool) (freedBytes int64, err error) {
	for _, folder := range []string{cacheFolder, packagesFolder} {
		dir := filepath.Join(stateDir, folder)
		entries, _ := os.ReadDir(dir) // there is none before the first proof
		for _, entry := range entries {
			age := min(unusedFor, cacheLifetime)
			if filepath.Ext(entry.Name()) != ".json" {
				age = max(unusedFor, 24*time.Hour) // it may belong to a proof that is under way
			}
			info, statErr := entry.Info()
			if statErr != nil || entry.Name() == turnFile || time.Since(info.ModTime()) < age {
				continue
			}
			name := filepath.Join(dir, entry.Name())
			freedBytes += sizeOf(name)
			if !dryRun {
				_ = os.Remove(filepath.Join(name, layerFile)) // first, so that an install that is half removed is not believed
				err = errors.Join(err, deps.RemoveAll(name))
			}
		}
	}
	return freedBytes, err
}

func sizeOf(root string) (size int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error { // what cannot be read counts as nothing
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}
