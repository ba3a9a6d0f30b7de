package site

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/inuse"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/sandbox"
)

// maxViews bounds the overlays of one sandbox, each of which takes time to mount. Further paths get copies.
const maxViews = 200

// protection keeps a run from destroying what an undo could not restore, and from changing what git runs.
// Commands get a copy-on-write view of such data where the sandbox has mounts, and elsewhere tenon keeps copies.
// It is safe for concurrent use.
type protection struct {
	site *Site
	dir  string
	// data returns the absolute paths that are protected. They are found once, before the first change.
	data func() ([]string, error)

	mu     sync.Mutex
	closed bool
	// copies is nil until the first command is prepared.
	copies *backup.Set
	views  []*view
	// added are the paths that have been protected since the start, with copies.
	added []string
	// uncopiedGitDirs are those that commands can write, and that were too large to copy.
	uncopiedGitDirs []*os.File
	// commands counts those that are under way.
	commands int
	// flags wait to be recorded, and untold to be told to the model.
	flags  []event.Flagged
	untold []string
}

// ProtectedDir is the folder where a run keeps its copies of protected files, and the bytes that those replaced.
func ProtectedDir(s *store.Store, run string) string {
	return filepath.Join(s.RunDir(run), "protected")
}

// Protect applies to the author's workplaces that are opened afterwards. It does no work yet.
func (s *Site) Protect(run string) {
	p := &protection{site: s, dir: ProtectedDir(s.machine.Store, run)}
	p.data = sync.OnceValues(p.findData)
	s.protection = p
}

// RecoverProtected puts back what a command destroyed before the process of its run died. Call it before any command.
func (s *Site) RecoverProtected() {
	p := s.protection
	p.mu.Lock()
	defer p.mu.Unlock()
	p.note(backup.Recover(s.Files.Root, p.dir))
}

// ProtectNew extends the protection to what someone else has saved at these paths, from the top of the site, if an
// undo could not restore it. Call it before the next command.
func (s *Site) ProtectNew(names []string) error {
	p := s.protection
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.start(); err != nil {
		return err
	}
	known, _ := p.data() // start has reported its failure
	found, err := p.findData()
	for _, path := range found {
		name := p.name(path)
		database, _ := inuse.DatabaseOf(name)
		isNew := slices.Contains(names, database) || slices.Contains(names, name+"/")
		if isNew && !slices.Contains(known, path) && !slices.Contains(p.added, path) {
			p.added = append(p.added, path)
			p.copies.Add(path)
		}
	}
	return err
}

// TakeProtectionFlags returns, once each, what became of the changes to protected files so far.
func (s *Site) TakeProtectionFlags() (flags []event.Flagged) {
	p := s.protection
	p.mu.Lock()
	defer p.mu.Unlock()
	flags = p.flags
	p.flags = nil
	return flags
}

func (p *protection) findData() (data []string, err error) {
	files := p.site.Files
	if p.site.Worktree != nil {
		return nil, nil // its ignored files are copies already
	}
	checkout := os.DirFS(files.Root)
	found, err := files.Unrestorable(context.Background(), func(name string) bool { return ecosystem.CanBeRemade(checkout, name) })
	for _, top := range found {
		for _, name := range append(inuse.Journals(top), top) {
			if info, err := os.Lstat(name); err == nil && !p.skips(name) && (info.IsDir() || info.Mode().IsRegular()) {
				data = append(data, name)
			}
		}
	}
	slices.Sort(data)
	return slices.Compact(data), err
}

// skips reports whether a path is tenon's own, or the user has let commands write it.
func (p *protection) skips(path string) bool {
	s := p.site
	return path == s.machine.StateDir() || path == p.dir || s.Guard.Confiner.Opens(s.Files.Root, path)
}

// start chooses between views and copies, unless that is done. The caller has locked p.
func (p *protection) start() error {
	if p.copies != nil {
		return nil
	}
	data, err := p.data()
	if err != nil {
		return fmt.Errorf("find the files that an undo could not restore: %w", err)
	}
	s := p.site
	if len(data) > 0 && s.Guard.Confiner.CanOverlay(s.Files.Root) {
		viewed := min(len(data), maxViews)
		for _, path := range data[:viewed] {
			p.views = append(p.views, newView(path))
		}
		data = data[viewed:]
	}
	p.copies = backup.New(backup.Options{Root: s.Files.Root, Dir: p.dir, Data: data, Controls: s.gitControls(), Skip: p.skips})
	return nil
}

// layOut takes the first copies, and returns the paths that a sandbox has to protect.
func (p *protection) layOut() (list []sandbox.Protected, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil, nil
	}
	if err := p.start(); err != nil {
		return nil, err
	}
	if err := p.copies.Refresh(); err != nil {
		return nil, err
	}
	for _, v := range p.views {
		v.renew()
		list = append(list, sandbox.Protected{Path: v.path, CopyOnWrite: true})
	}
	if p.site.Guard.Confiner.ShieldsPaths() {
		for path := range p.copies.Uncopied() {
			list = append(list, sandbox.Protected{Path: path})
		}
	}
	return list, nil
}

// beginCommand counts changes as those of commands, until endCommand or settle.
func (p *protection) beginCommand() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.start(); err != nil {
		return err
	}
	if !p.copies.Active {
		for _, v := range p.views {
			v.follow()
		}
	}
	if err := p.copies.Begin(); err != nil {
		return fmt.Errorf("keep copies of the protected files: %w", err)
	}
	p.commands++
	return nil
}

// endCommand puts back what a command destroyed, unless a process of the run may still be at work.
func (p *protection) endCommand(box *sandbox.Box) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands = max(p.commands-1, 0)
	isIdle := len(p.views)+len(p.copies.Units) == 0 || !box.Shell.HasProcesses()
	if p.commands == 0 && isIdle {
		p.moveViewsBack()
		p.note(p.copies.End())
	}
}

// settle is for when a workplace's processes have been ended.
func (p *protection) settle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.commands = 0
	if p.copies == nil || !p.site.Files.Present() {
		return
	}
	if p.copies.Active {
		p.moveViewsBack()
	}
	p.note(p.copies.Settle())
	p.noteLostGitDirs()
	p.untold = nil
}

// close frees the copies. It does nothing on a nil protection.
func (p *protection) close() {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	for _, v := range p.views {
		v.close()
	}
	for _, dir := range p.uncopiedGitDirs {
		dir.Close()
	}
	if p.copies != nil {
		p.copies.Close()
	}
}

// note turns findings into flags. The caller has locked p.
func (p *protection) note(findings []backup.Finding) {
	for _, f := range findings {
		flag := event.FlagLeftChanged
		switch f.Outcome {
		case backup.PutBack:
			flag = event.FlagPutBack
			p.untold = append(p.untold, p.denial(f.Path, "has put it back"))
		case backup.TakenBack:
			flag = event.FlagGitChangeTakenBack
			p.untold = append(p.untold, "Commands may not change git's hooks or configuration, so tenon took back the change to "+f.Path+".")
		case backup.Lost:
			flag = event.FlagDataLost
		case backup.Left:
		}
		p.flags = append(p.flags, event.Flagged{Flag: flag, Subject: f.Path, Kept: f.Kept})
	}
}

// name gives a path from the top of the site.
func (p *protection) name(path string) string {
	below, _ := paths.Below(p.site.Files.Root, path)
	return filepath.ToSlash(below)
}

func (p *protection) denial(name, consequence string) string {
	return "An undo could not restore " + name + ", so tenon " + consequence + "; the user can allow changes with --allow-write " +
		filepath.Join(p.site.Files.Root, name) + "."
}

// refuses says why a file tool may not use a path, or returns "".
func (p *protection) refuses(box *sandbox.Box, path string, forWriting bool) string {
	if !forWriting {
		if box.DiffersInView(path) {
			return "Commands have changed " + p.name(path) + " in a view of their own; read it with a command."
		}
		return ""
	}
	data, err := p.data()
	if err != nil {
		return "The files that an undo could not restore cannot be listed: " + err.Error()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, top := range slices.Concat(data, p.added) {
		if paths.Within(top, path) && !p.skips(path) {
			return p.denial(p.name(top), "keeps it from being changed")
		}
	}
	return ""
}

// explain says what was put back since it was last asked, or why a command could not remove a protected path.
func (p *protection) explain(output string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	const mostTold = 5
	if told := p.untold; len(told) > 0 {
		p.untold = nil
		return strings.Join(told[:min(len(told), mostTold)], "\n")
	}
	// git clean gives no reason.
	if lower := strings.ToLower(output); strings.Contains(lower, "busy") || strings.Contains(lower, "failed to remove") {
		for _, v := range p.views {
			if strings.Contains(output, filepath.Base(v.path)) {
				return p.denial(p.name(v.path), "gives commands a view of it, which they can write or empty but not remove or rename")
			}
		}
	}
	return ""
}
