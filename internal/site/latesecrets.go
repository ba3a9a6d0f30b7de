package site

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox"
)

// lateSecrets notices the ignored env files and keys that the user creates while an author works in their folder. One
// that appears during a command, or that a file tool writes, is the run's own. A nil *lateSecrets notices nothing.
type lateSecrets struct {
	site *Site
	box  *sandbox.Box

	mu sync.Mutex
	// rulesEdited is set when a file tool has changed what git ignores, which may bring up the run's own files.
	rulesEdited bool
	// commands counts those that are running.
	commands int
	// looked is set once the present call has had its look.
	looked bool
}

// watchSecrets returns nil in a worktree or a copy, and where nothing is hidden.
func (s *Site) watchSecrets(box *sandbox.Box, area sandbox.Area) *lateSecrets {
	if s.Worktree != nil || area.Root != s.Files.Root || s.Guard.Confiner.Kind() == sandbox.Off {
		return nil
	}
	return &lateSecrets{site: s, box: box}
}

func (l *lateSecrets) locked(do func()) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	do()
}

func (l *lateSecrets) beginCall() { l.locked(func() { l.looked = false }) }

func (l *lateSecrets) beginCommand() {
	l.locked(func() {
		l.hideNew()
		l.commands++
	})
}

func (l *lateSecrets) endCommand() {
	l.locked(func() {
		l.commands--
		l.takeNew()
	})
}

// beforeOpening is for each path that a file tool is about to use.
func (l *lateSecrets) beforeOpening(path string) {
	if l == nil || !workspace.IsSecretFile(filepath.ToSlash(path)) {
		return
	}
	l.locked(func() {
		if !l.looked {
			l.hideNew()
		}
		l.looked = true
	})
}

func (l *lateSecrets) beforeWriting(path string) {
	l.beforeOpening(path)
	l.locked(func() {
		l.site.secretFiles.seen.Store(path, true)
		if filepath.Base(path) == ".gitignore" {
			l.hideNew()
			l.rulesEdited = true
		}
	})
}

// takeNew returns the files that no earlier look has found.
func (l *lateSecrets) takeNew() (files []string) {
	for _, file := range l.site.Files.LooseSecretNames(context.Background()) {
		if _, wasSeen := l.site.secretFiles.seen.LoadOrStore(file, true); !wasSeen {
			files = append(files, file)
		}
	}
	return files
}

func (l *lateSecrets) hideNew() {
	if l.commands > 0 {
		return
	}
	if l.rulesEdited {
		l.rulesEdited = false
		l.takeNew()
		return
	}
	files := slices.DeleteFunc(l.takeNew(), func(file string) bool {
		_, isHidden := l.box.Hides(file)
		return isHidden || workspace.IsPublic(file)
	})
	l.site.addUsersSecretFiles(files...)
	l.box.AddSecretFiles(files)
}
