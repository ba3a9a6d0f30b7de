package site

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// loans are the folders of the user's packages that one sandbox of a worktree has mounted. Each is ended, and so becomes
// the worktree's own, as soon as something is to be changed in it or has been. It is safe for concurrent use.
type loans struct {
	site *Site
	box  *sandbox.Box

	mu  sync.Mutex
	all []*loan
	// commands counts those that are under way.
	commands int
}

type loan struct {
	*worktree.Loan
	// place follows the worktree's empty folder, as commands can move a folder above it.
	place *view
	// patched is the user's folder as it was when the patches were made, and zero until then.
	patched stamp.Stamp
	// wasMounted is set if the latest command began with the loan.
	wasMounted bool
}

// canLend reports whether the site's worktree can do without a copy of a folder of the user's. MCP servers run outside the
// sandbox, where they would find it empty.
func (s *Site) canLend(source string) bool {
	for _, server := range s.settings.MCP {
		if len(server.Command) > 0 {
			return false
		}
	}
	return s.Guard.Confiner.CanLayer(source, s.machine.StateDir())
}

// isWithheld reports whether commands may not read a file of the user's checkout.
func (s *Site) isWithheld() func(path string) bool {
	secrets := sync.OnceValue(func() []string { return s.Guard.Confiner.Unallowed(s.SecretFiles()) })
	return func(path string) bool { return s.Guard.Confiner.Hides(path) || slices.Contains(secrets(), path) }
}

// openLoans opens the worktree's loans for one sandbox. It first ends those that keep says no to, by their sources.
func (s *Site) openLoans(keep func(source string) bool) (*loans, error) {
	ls := &loans{site: s}
	if s.Worktree == nil {
		return ls, nil
	}
	ctx := context.Background()
	for _, l := range worktree.Loans(*s.Worktree) {
		err := l.Open(ctx, s.isWithheld())
		if err == nil && l.Lasts() && !keep(l.Source) {
			err = l.End(ctx, l.Path, s.isWithheld(), func() {})
		}
		if err != nil || !l.Lasts() {
			l.Close()
		} else {
			ls.all = append(ls.all, &loan{Loan: l, place: newView(l.Path)})
		}
		if err != nil {
			return nil, errors.Join(err, ls.close())
		}
	}
	return ls, nil
}

// endLoans gives the worktree its own copy of each folder that it has on loan.
func (s *Site) endLoans() error {
	_, err := s.openLoans(func(string) bool { return false })
	return err
}

// openBox opens a sandbox. If it works in the site's worktree, it has that one's loans, which are to be closed after it.
func (s *Site) openBox(area sandbox.Area) (*loans, error) {
	ls := &loans{site: s}
	var err error
	if area.Root == s.Files.Root {
		if ls, err = s.openLoans(s.canLend); err != nil {
			return nil, err
		}
		area.BeforeStart = ls.patch
	}
	for _, l := range ls.all {
		area.Mounts = append(slices.Clip(area.Mounts), l.Mount)
	}
	if ls.box, err = s.Guard.Confiner.Open(area); err != nil {
		return nil, errors.Join(err, ls.close())
	}
	return ls, nil
}

// lasting returns the loans that have not ended. The caller has locked ls.
func (ls *loans) lasting() []*loan {
	return slices.DeleteFunc(slices.Clone(ls.all), func(l *loan) bool { return !l.Lasts() })
}

func (ls *loans) patch() (err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.lasting() {
		err = errors.Join(err, l.patch())
	}
	return err
}

func (l *loan) patch() error {
	l.patched = l.sourceStamp()
	return l.Patch(context.Background())
}

func (l *loan) sourceStamp() stamp.Stamp {
	info, err := os.Stat(l.Source)
	if err != nil {
		return stamp.Stamp{}
	}
	return stamp.Of(info)
}

// end ends a loan. The caller has locked ls.
func (ls *loans) end(l *loan) error {
	place := l.place.movedTo()
	if !paths.Within(ls.site.Files.Root, place) {
		place = "" // it was not moved, or moved to where it is no use
	}
	return l.End(context.Background(), cmp.Or(place, l.Path), ls.site.isWithheld(), func() { ls.box.Shell.HasProcesses() })
}

// isIdle reports whether no process of the sandbox may be at work. The caller has locked ls.
func (ls *loans) isIdle() bool { return ls.commands == 0 && !ls.box.Shell.HasProcesses() }

// endChanged ends the loans that commands have changed or moved. The caller has locked ls, and no process is at work.
func (ls *loans) endChanged() (err error) {
	for _, l := range ls.lasting() {
		if l.IsWritten() || l.place.movedTo() != "" {
			err = errors.Join(err, ls.end(l))
		}
	}
	return err
}

// beginCommand must be followed by endCommand, unless it fails. script is empty for a command of tenon's own.
func (ls *loans) beginCommand(script string) (err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if len(ls.lasting()) > 0 && ls.isIdle() {
		err = errors.Join(ls.endChanged(), ls.followUser())
	}
	for _, l := range ls.all {
		if l.Lasts() && mayRemove(script, path.Base(l.Name)) {
			err = errors.Join(err, ls.end(l))
		}
		l.wasMounted = l.Lasts()
	}
	if err == nil {
		ls.commands++
	}
	return err
}

// followUser has the loans mounted anew if the user has installed something, in the checkout or in the worktree.
func (ls *loans) followUser() (err error) {
	for _, l := range ls.lasting() {
		switch {
		case l.IsDisplaced():
			ls.box.Rest()
			err = errors.Join(err, l.Drop())
		case l.patched != stamp.Stamp{} && l.patched != l.sourceStamp():
			ls.box.Rest()
			err = errors.Join(err, l.patch())
		}
	}
	return err
}

// mayRemove reports whether a script looks as if it removed or renamed a folder of that name, which fails for a mount.
func mayRemove(script, base string) bool {
	named := `\b(rm|rmdir|mv|rimraf|venv|virtualenv)\s([^;&|\n]*[\s/"'])?` + regexp.QuoteMeta(base) + `/?($|[\s"';&|)])`
	return strings.Contains(script, base) && regexp.MustCompile(named).MatchString(script)
}

func (ls *loans) endCommand() {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	ls.commands--
	if len(ls.lasting()) > 0 && ls.isIdle() {
		_ = ls.endChanged() // the next command tries again, and reports the failure
	}
}

// explain ends a loan that a command failed to remove or rename, and says so.
func (ls *loans) explain(output string) string {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	for _, l := range ls.all {
		// git clean gives no reason.
		isRefusal := func(line string) bool {
			return strings.Contains(line, path.Base(l.Name)) && runner.ContainsAny(strings.ToLower(line), "busy", "cross-device", "failed to remove")
		}
		if l.wasMounted && slices.ContainsFunc(strings.Split(output, "\n"), isRefusal) && ls.end(l) == nil {
			return l.Name + " was a mount, which cannot be removed or renamed. It is an ordinary folder now, so run the command again."
		}
	}
	return ""
}

// locate tells the file tools where the file is that commands see at a path. It ends a loan that they are to write in.
func (ls *loans) locate(file string, forWriting bool) (found toolbox.Lent, err error) {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	l := ls.holding(file)
	switch {
	case l == nil:
		return found, nil
	case forWriting:
		return found, ls.end(l)
	case l.IsWritten():
		return found, tool.DeniedError("While a command is left running, only commands see what was changed in " + l.Name + "; read it with a command.")
	}
	return toolbox.Lent{Folder: l.Path, Source: l.Source, Origin: worktree.OriginOf(ls.site.Files.Root), Root: ls.site.Files.Root}, nil
}

// holding returns the loan that a path lies in, or nil. The caller has locked ls.
func (ls *loans) holding(file string) *loan {
	for _, l := range ls.all {
		if paths.Within(l.Path, filepath.Clean(file)) && l.Lasts() {
			return l
		}
	}
	return nil
}

// close closes the sandbox, and keeps what its commands have installed.
func (ls *loans) close() (err error) {
	if ls.box != nil {
		err = ls.box.Close()
	}
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.box != nil && ls.site.Files.Present() {
		_ = ls.endChanged() // the next sandbox tries again, and reports the failure
	}
	for _, l := range ls.all {
		l.Close()
		l.place.close()
	}
	ls.all = nil
	return err
}
