package backup

import (
	"os"
	"sync"
)

// journalSuffixes end the names of the files that SQLite keeps beside a database. It applies them to whatever file has
// the database's name, so they must never outlast a change of that file.
func journalSuffixes() []string { return []string{"-journal", "-shm", "-wal"} }

// Journals returns the paths at which a file has its journals, if it is a database.
func Journals(database string) (paths []string) {
	for _, suffix := range journalSuffixes() {
		paths = append(paths, database+suffix)
	}
	return paths
}

// RemoveJournals moves away journals that belong to another content of their database, unless a process has the
// database open.
func (s *Set) RemoveJournals(database string, journals []string) (findings []Finding) {
	p := &pass{Set: s, open: sync.OnceValue(openFiles)}
	for _, path := range journals {
		if _, err := os.Lstat(path); err != nil || p.open()[database] != "" {
			continue
		}
		switch kept, err := p.setAside(path); {
		case err != nil:
			findings = append(findings, Finding{Outcome: Lost, Path: s.name(database)})
		case kept:
			findings = append(findings, Finding{Outcome: PutBack, Path: s.name(path), Kept: p.keptPath(path)})
		}
	}
	return findings
}
