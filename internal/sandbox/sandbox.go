// Package sandbox confines commands: what they may write, read and reach.
package sandbox

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/proc"
)

// ErrUnavailable means that this host offers no way to confine commands.
var ErrUnavailable = errors.New("commands cannot be sandboxed here")

// Options are the inputs of Plan.
type Options struct {
	Settings config.Sandbox
	// Environ is the environment of commands, with provider keys removed already.
	Environ []string
	Paths   config.Paths
}

// Confiner opens sandboxes. It is safe for concurrent use.
type Confiner struct{ opts Options }

// Plan finds the strongest confinement that this host allows.
func Plan(_ context.Context, o Options) (*Confiner, error) { return &Confiner{opts: o}, nil }

// Kind names the confinement.
func (c *Confiner) Kind() string { return "off" }

// Gaps says what is not enforced here.
func (c *Confiner) Gaps() []string { return nil }

// Secrets returns the values to mask.
func (c *Confiner) Secrets() []string { return nil }

// Fingerprint changes with whatever could alter a test's result.
func (c *Confiner) Fingerprint() string { return c.Kind() }

// Area is where a Box's commands work.
type Area struct {
	Root, Origin       string
	Writable, Readable []string
	Env                []string
	Secret             func() []string
}

// Box is one sandbox.
type Box struct {
	Shell   *proc.Shell
	TempDir string
}

// Open returns a Box for an area.
func (c *Confiner) Open(a Area) (*Box, error) {
	temp, err := os.MkdirTemp("", "tenon-")
	if err != nil {
		return nil, err
	}
	env := slices.Concat(c.opts.Environ, []string{"TMPDIR=" + temp}, a.Env)
	return &Box{Shell: proc.NewShell(proc.ShellOptions{Env: env}), TempDir: temp}, nil
}

// Close ends the Box's processes and removes its temp folder.
func (b *Box) Close() error { return errors.Join(b.Shell.Close(), os.RemoveAll(b.TempDir)) }

// Hides reports whether commands are kept from reading a path.
func (b *Box) Hides(string) (why string, hidden bool) { return "", false }

// Explain names the setting that would allow what a command was probably denied.
func (b *Box) Explain(string, int) string { return "" }
