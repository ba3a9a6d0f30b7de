package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/sandbox/egress"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Area is where a Box's commands work. Its folders may lie inside the hidden state folder.
type Area struct {
	// Root is writable: the top of the workspace, a worktree or a scratch copy.
	Root string
	// ReadOnly takes the writing from Root.
	ReadOnly bool
	// Origin is the user's own checkout, if Root is not it. It is readable and never writable.
	Origin string
	// Writable and Readable are more folders. One that is missing when the sandbox starts is made.
	Writable, Readable []string
	// Mounts show other folders, at Root too.
	Mounts []Mount
	// Disposable says that Root is a copy with a repository of its own, and that commands may also write in the home
	// folder and under /tmp. Those writes are thrown away.
	Disposable bool
	// Environ, if set, stands in for the environment that the Confiner was given.
	Environ []string
	// Hosts can be reached whatever the network setting, as NAME:PORT or *.NAME:PORT.
	Hosts []string
	// Keychain opens the macOS Keychain.
	Keychain bool
	// Env holds more variables, which override all others.
	Env []string
	// Secret returns the absolute paths of the ignored files that hold credentials. It is called once, when they are first needed.
	Secret func() []string
	// Protected is called once, before the first command, at every level. Its error fails every command.
	Protected func() ([]Protected, error)
	// Added is called by Close for each file that commands have added to a view: written has its content, and target is
	// where it would be. It may put the file there.
	Added func(written, target string)
	// Dropped is called after that.
	Dropped func(Dropped)
	// BeforeStart, if set, is called once, before the sandbox is laid out. Its error fails every command.
	BeforeStart func() error
	// History, if set, is called once, when the sandbox is laid out.
	History func() (History, error)
}

// Box is one sandbox. It is safe for concurrent use.
type Box struct {
	Shell *proc.Shell
	// TempDir is the commands' TMPDIR, and has the same path outside.
	TempDir string
	// ResultsDir is another such folder, for what commands report. Only a Disposable area has one.
	ResultsDir string

	confiner *Confiner
	area     Area
	folder   *folder
	secrets  func() []secretFile
	late     lateSecrets
	// gitLogins has the settings of the checkout's repository, if they hold a login.
	gitLogins func() []toolchain.MixedFile
	// visible returns the rules that Hides consults. They are worked out once, when first needed.
	visible func() rules
	// started is nil until the sandbox has been laid out.
	started atomic.Pointer[layout]

	// mu is held while the sandbox is laid out, so that Close finds all there is to release.
	mu      sync.Mutex
	closed  bool
	release []io.Closer
	gate    *egress.Gate
}

// Open returns a Box for an area. The sandbox itself starts at the first command, or at Shell.Warm.
func (c *Confiner) Open(a Area) (*Box, error) {
	if a.Root == "" {
		return nil, errors.New("a sandbox needs a folder to work in")
	}
	a.Root = resolve(a.Root)
	own, err := newFolder(c.user.Getenv("TMPDIR"))
	if err != nil {
		return nil, fmt.Errorf("make a temp folder for commands: %w", err)
	}
	sweepIfDue(filepath.Dir(own.path))
	b := &Box{TempDir: own.temp(), confiner: c, area: a, folder: own}
	if a.Disposable {
		b.ResultsDir = filepath.Join(own.path, "results")
		b.area.Writable = append(slices.Clone(a.Writable), b.ResultsDir)
		if err := os.Mkdir(b.ResultsDir, 0o700); err != nil {
			return nil, errors.Join(err, own.remove())
		}
	}
	b.secrets = sync.OnceValue(b.findSecrets)
	b.gitLogins = sync.OnceValue(func() []toolchain.MixedFile { return c.gitLogins(b.area.checkout()) })
	b.visible = sync.OnceValue(b.areaRules)
	if err := b.checkHiding(); err != nil {
		return nil, errors.Join(err, own.remove())
	}
	b.Shell = proc.NewShell(proc.ShellOptions{Prepare: b.prepare})
	return b, nil
}

// prepare lays the sandbox out, and returns what the Shell needs to start commands in it.
func (b *Box) prepare() (setup proc.Setup, err error) {
	if b.area.BeforeStart != nil {
		if err := b.area.BeforeStart(); err != nil {
			return setup, fmt.Errorf("prepare the sandbox: %w", err)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return setup, proc.ErrClosed
	}
	b.noteExposed() // a command may move a file before its output is masked
	l, err := b.layOut()
	if err == nil && b.confiner.Kind() != Off {
		err = b.confiner.level.confine(b, l, &setup)
	}
	if err != nil {
		return setup, fmt.Errorf("prepare the sandbox: %w", err)
	}
	setup.Env = l.env
	b.started.Store(l)
	return setup, nil
}

// Rest ends the sandbox's own process until the next command, unless a command has left something running. The Box's
// files stay. The process also stays if a hidden .env file has been moved, as a new one would not hide that file.
func (b *Box) Rest() {
	if len(b.views()) > 0 {
		return // a new process would not find a protected path that has been moved
	}
	b.Shell.Rest(func() bool {
		return !slices.ContainsFunc(b.secrets(), func(file secretFile) bool {
			info, err := os.Stat(file.path)
			return err != nil || !os.SameFile(info, file.info)
		})
	})
}

// Close ends all that the Box's commands started, and removes its temp folder.
func (b *Box) Close() error {
	err := b.Shell.Close()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return err
	}
	b.closed = true
	if b.gate != nil {
		b.gate.Close()
	}
	for _, resource := range b.release {
		resource.Close()
	}
	b.reportDropped()
	return errors.Join(err, b.folder.remove())
}

// Hides reports whether commands are kept from a path, and why. The path must have
// its links resolved. It does not start the sandbox, and is quick enough to ask of every file in a search.
func (b *Box) Hides(path string) (why string, hidden bool) {
	if b.confiner.Kind() == Off {
		return "", false
	}
	r := b.visible().find(path)
	if r.access != noAccess {
		r = b.movedSecret(path)
	}
	if r.access != noAccess && slices.Contains(b.late.list(), path) {
		r = rule{path: path, access: noAccess, why: whySecret}
	}
	if r.access != noAccess {
		return "", false
	}
	return r.denial(), true
}

// movedSecret returns a rule that hides path if it is one of the hidden .env files, whose folder a command has renamed.
func (b *Box) movedSecret(path string) rule {
	for _, file := range b.secrets() {
		if strings.EqualFold(filepath.Base(path), file.info.Name()) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, file.info) {
				return rule{path: path, access: noAccess, why: whySecret}
			}
		}
	}
	return rule{access: readOnly}
}
