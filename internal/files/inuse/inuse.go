// Package inuse finds the files that another process has open. Whoever replaces such a file loses what that process
// writes to it, and may break a database.
package inuse

import (
	"os"
	"strings"
	"sync"
)

// Files answers questions about what other processes have open. It looks once, at the first question that needs it.
type Files struct {
	table func() table
}

// New returns a Files that has not looked yet.
func New() Files { return Files{sync.OnceValue(readTable)} }

// Has reports whether a path is a regular file that another process has open, as far as the system shows that process.
func (f Files) Has(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular() && f.table().has(path, info)
}

// HasAnywhere is Has, and also knows of other users' processes and of containers. It may count this process too.
func (f Files) HasAnywhere(path string) bool { return f.Has(path) || isOpenAtAll(path) }

// InUse is HasAnywhere for a database with a write-ahead log and for its journals, and the quicker Has for other files.
func (f Files) InUse(path string) bool {
	database, _ := DatabaseOf(path)
	if _, err := os.Lstat(database + "-shm"); err == nil {
		return f.HasAnywhere(path)
	}
	return f.Has(path)
}

// Removed returns a name by which to read the file that was at a path, if it is gone and still open. Otherwise it returns "".
func (f Files) Removed(path string) string { return f.table().removed(path) }

// journalSuffixes end the names of the files that SQLite keeps beside a database.
var journalSuffixes = []string{"-journal", "-shm", "-wal"}

// Journals returns the paths at which a file has its journals, if it is a database. They hold rows, and SQLite applies
// them to whatever file has the database's name, so they must never outlast a change of that file.
func Journals(database string) (paths []string) {
	for _, suffix := range journalSuffixes {
		paths = append(paths, database+suffix)
	}
	return paths
}

// DatabaseOf returns the database whose journal a path would be, or the path itself if it has no journal's name.
func DatabaseOf(path string) (database string, isJournal bool) {
	for _, suffix := range journalSuffixes {
		if database, isJournal = strings.CutSuffix(path, suffix); isJournal {
			return database, true
		}
	}
	return path, false
}
