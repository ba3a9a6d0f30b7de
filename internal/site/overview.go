package site

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/sandbox/gitview"
	"github.com/tenon/tenon/internal/site/listing"
)

// An overview takes at most overviewBytes. Each of its lines has a limit, and the listing of the files gets the rest.
const (
	overviewBytes = 1380
	gitBytes      = 250
	checksBytes   = 400
	packagesBytes = 200
	sandboxBytes  = 300
	commandBytes  = 130
	subjectBytes  = 60
)

// A project is small if neither its folder nor its repository's index is larger than this. The index has about 100 bytes a file.
const smallFiles, smallIndexBytes = 2500, 256 << 10

// IsSmall reports whether an Overview takes only some milliseconds.
func (s *Site) IsSmall(ctx context.Context) bool {
	if repo, found := gitview.Find(s.Files.Root); found {
		if index, err := os.Stat(filepath.Join(repo.Dir, "index")); err == nil && index.Size() > smallIndexBytes {
			return false
		}
	}
	files, err := s.Files.Files(ctx)
	return err == nil && len(files) <= smallFiles
}

// Overview tells a model what it would otherwise spend its first turns on. What cannot be found out is left out.
// Without runsCommands, that is only the files and git.
func (s *Site) Overview(ctx context.Context, runsCommands bool) string {
	s.AskGit(ctx)
	var rest []string
	if runsCommands {
		outlook := s.outlook(ctx)
		rest = []string{
			window.CutMiddle(s.describeChecks(outlook.Checks), checksBytes),
			window.CutMiddle(s.describePackages(outlook), packagesBytes),
			window.CutMiddle(s.describeSandbox(), sandboxBytes),
		}
	}
	files, _ := s.Files.Files(ctx) // the run's first checkpoint reports it
	gitState, _ := s.gitState()    // without it, the line is left out
	lines := slices.DeleteFunc(append([]string{window.CutMiddle(gitState, gitBytes)}, rest...), func(line string) bool { return line == "" })
	const label = "Files: "
	text := "\n" + strings.Join(lines, "\n")
	return label + cmp.Or(listing.Of(files, overviewBytes-len(label)-len(text)), "none") + text
}

// AskGit starts the processes that Overview waits for, unless that is done. Call it once the files are as a model will find them.
func (s *Site) AskGit(ctx context.Context) {
	if s.gitState == nil {
		s.gitState = begin(func() (string, error) { return s.describeGit(ctx) })
	}
}

func (s *Site) describeGit(ctx context.Context) (string, error) {
	if !s.Files.IsRepo {
		return "Git: this is no repository.", nil
	}
	user := git.Runner{Dir: s.Files.Root, UserConfig: true, Settings: []string{"log.showSignature=false"}}
	if s.Worktree != nil {
		user.Dir = s.Worktree.Origin
		return "Git: a worktree of this run's own, " + describeCommit(ctx, user, s.Worktree.Base) + ".", nil
	}
	var commit string
	var asking sync.WaitGroup
	asking.Go(func() { commit = describeCommit(ctx, user, "HEAD") })
	status, err := user.List(ctx, "--no-optional-locks", "status", "--porcelain", "-z", "--branch", "--no-ahead-behind", "--no-renames", "--ignore-submodules")
	asking.Wait()
	if err != nil || len(status) == 0 {
		return "", err
	}
	branch, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(status[0], "## "), "No commits yet on "), "...")
	return fmt.Sprintf("Git: on %s, %s. %s", branch, commit, s.describeUncommitted(status[1:])), nil
}

func describeCommit(ctx context.Context, user git.Runner, revision string) string {
	subject, err := user.Run(ctx, "log", "-1", "--format=%s", revision, "--")
	if err != nil {
		return "with no commit"
	}
	if start := fmt.Sprintf("%.*s", subjectBytes, subject); start != subject {
		subject = start + "..."
	}
	return fmt.Sprintf("at the commit %q", subject)
}

// describeUncommitted takes git's lines of status, each of which has two letters and a space before its path.
func (s *Site) describeUncommitted(status []string) string {
	const most = 4
	var names []string
	for _, line := range status {
		if name := line[min(len(line), 3):]; !s.Guard.Confiner.Hides(filepath.Join(s.Files.Root, name)) {
			names = append(names, listing.Word(s.fromDir(name)))
		}
	}
	switch {
	case len(names) == 0:
		return "Nothing was uncommitted at the start."
	case len(names) > most:
		names = append(names[:most], fmt.Sprintf("+%d more", len(names)-most))
	}
	return "The user's uncommitted work, which must stay: " + strings.Join(names, " ")
}

// fromDir turns a path from the top into one from the site's folder.
func (s *Site) fromDir(name string) string {
	relative, _ := filepath.Rel(s.Files.Dir, filepath.Join(s.Files.Root, name)) // both are absolute
	return filepath.ToSlash(relative)
}

func (s *Site) outlook(ctx context.Context) proof.Outlook {
	ignored, _ := s.Files.Ignored(ctx) // without it, a check may be found in an ignored folder
	all := worktree.Files(s.Files.Root)
	var packages []string
	for _, name := range ignored {
		if folder, isFolder := strings.CutSuffix(name, "/"); isFolder && ecosystem.KindOf(all, folder) == install.Packages {
			packages = append(packages, folder)
		}
	}
	checkout := s.Files.Root
	if s.Worktree != nil && len(worktree.Loans(*s.Worktree)) > 0 {
		checkout = worktree.OriginOf(checkout)
	}
	return s.Prover.Outlook(unignoredFS{all, ignored}, checkout, packages)
}

// unignoredFS leaves ignored files out of its listings. They are sorted, and folders end in a slash.
type unignoredFS struct {
	fs.FS
	ignored []string
}

func (u unignoredFS) ReadDir(dir string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(u.FS, dir)
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		name := path.Join(dir, e.Name())
		if e.IsDir() {
			name += "/"
		}
		_, isIgnored := slices.BinarySearch(u.ignored, name)
		return isIgnored || e.Name() == ".git"
	}), err
}

func (s *Site) describeChecks(checks []runner.Check) string {
	const most = 5
	var commands []string
	for _, check := range checks[:min(len(checks), most)] {
		command := strings.Join(strings.Fields(strings.TrimPrefix(check.Prepare+" && "+check.Command, " && ")), " ")
		text := "`" + window.CutMiddle(command, commandBytes) + "`"
		if dir := s.fromDir(check.Dir); dir != "." {
			text += " in " + listing.Word(dir)
		}
		commands = append(commands, text)
	}
	if len(checks) > most {
		commands = append(commands, fmt.Sprintf("+%d more", len(checks)-most))
	}
	if len(checks) == 0 {
		return "Checks: tenon found no tests. It will run those that a change adds for the language's usual runner."
	}
	return "Checks that judge a change: " + strings.Join(commands, ", ")
}

func (s *Site) describePackages(o proof.Outlook) string {
	switch {
	case len(o.Missing) > 0:
		return "Dependencies: those for " + strings.Join(o.Missing, ", ") + " are not installed here. tenon installs its own for the checks."
	case len(o.Installed) == 0:
		return ""
	}
	var folders []string
	for _, folder := range o.Installed {
		folders = append(folders, listing.Word(s.fromDir(folder)))
	}
	return "Dependencies: installed in " + strings.Join(folders, " ") + ", and commands use them as the checks do."
}

func (s *Site) describeSandbox() string {
	settings := s.settings.Sandbox
	if settings.Off {
		return "Sandbox: none, so keep to this folder."
	}
	reach := map[string]string{"off": "no network", "packages": "package registries", "on": "the network"}[settings.Network]
	reach = strings.Join(append([]string{reach}, settings.AllowHosts...), ", ")
	for _, port := range settings.AllowPorts {
		reach += fmt.Sprint(", localhost:", port)
	}
	writable := strings.Join(append([]string{"this project", "tools' caches", "$TMPDIR"}, settings.AllowWrite...), ", ")
	return fmt.Sprintf("Sandbox: commands can write only to %s, and reach only their own servers and %s. Secrets are hidden, and git cannot commit or stash.", writable, reach)
}
