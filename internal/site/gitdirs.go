package site

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/sandbox"
)

// SavedGitDirs is the folder where a run keeps copies of the git directories that its commands could destroy.
func SavedGitDirs(s *store.Store, run string) string { return filepath.Join(s.RunDir(run), "git") }

// SaveGitDirs copies the git directories that the sandbox leaves writable, and returns those that it could not copy.
func (s *Site) SaveGitDirs(run string) (unsaved []string) {
	kind := s.Guard.Confiner.Kind()
	topIsWritable := kind == sandbox.Landlock || kind == sandbox.Off
	unsaved = s.Files.SaveGitDirs(SavedGitDirs(s.machine.Store, run), topIsWritable)
	s.protection.watchGitDirs(unsaved)
	return unsaved
}

// watchGitDirs takes note of git directories that have no copy, by their paths from the top of the site.
func (p *protection) watchGitDirs(names []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, name := range names {
		// While it is open, no new folder can be taken for it.
		if dir, err := os.Open(filepath.Join(p.site.Files.Root, name)); err == nil {
			p.uncopiedGitDirs = append(p.uncopiedGitDirs, dir)
		}
	}
}

// noteLostGitDirs flags those of them that have been removed, emptied or replaced. The caller has locked p.
func (p *protection) noteLostGitDirs() {
	p.uncopiedGitDirs = slices.DeleteFunc(p.uncopiedGitDirs, func(dir *os.File) bool {
		was, _ := dir.Stat()
		now, _ := os.Lstat(dir.Name())
		if _, err := os.Lstat(filepath.Join(dir.Name(), "HEAD")); err == nil && os.SameFile(was, now) {
			return false
		}
		dir.Close()
		p.note([]backup.Finding{{Outcome: backup.Lost, Path: p.name(dir.Name())}})
		return true
	})
}
