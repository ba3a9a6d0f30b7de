package backup

import (
	"os"

	"github.com/tenon/tenon/internal/files/inuse"
)

// RemoveJournals moves away journals that belong to another content of their database, unless a process has the
// database open.
func (s *Set) RemoveJournals(database string, journals []string) (findings []Finding) {
	p := &pass{Set: s, open: inuse.New()}
	for _, path := range journals {
		if _, err := os.Lstat(path); err != nil || p.open.Has(database) {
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
