// Package host is the one way in for every door: the command line, HTTP, editors, MCP and a cluster's workers.
// It turns flags, variables and files into options, and starts, resumes, steers, stops and verifies.
//
//	h := host.New(invocation)
//	options, err := h.Options(host.Scope{Dir: dir})
//	r, err := h.Start(ctx, task, options)
//	receipt, err := r.Drive(ctx)
//
// A door adds only what is its own: how it reads a request, and how it shows what happens.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/site"
)

// Invocation is how this process was started.
type Invocation struct {
	// Dir is the folder that -C names, or empty for the current one.
	Dir string
	// Flags holds the text of each setting that was given as a flag, by its key. A list has an item a line.
	Flags  map[string]string
	Getenv func(string) string
	// Environ is the environment for commands.
	Environ []string
	Version string
	// Tell shows the user a line that is no result.
	Tell func(format string, args ...any)
	// AllowNoSandbox, if set, is asked whether to go on where the system has no sandbox.
	AllowNoSandbox func() bool
	// Tracer, if set, makes spans of the work.
	Tracer Tracer
}

// Tracer makes spans.
type Tracer interface {
	// Follow returns the function to give each stored event, or nil if no spans are wanted.
	Follow(*store.Store) func(store.Record)
	// Proof records a proof that belongs to no run.
	Proof(parent string, began time.Time, p *event.Proof)
}

// Host is a process's way to tenon's work. It is safe for concurrent use once Open has returned.
type Host struct {
	Invocation
	// Runtime is set by Open. A server adds its Team, and a cluster's member sets Portable.
	Runtime run.Runtime

	store *store.Store
	// remote is the git remote that the settings named, for a journal in PostgreSQL that is opened after them.
	remote string
	// service is nil unless this process is a server or a worker.
	service *service
	trimmer *scratch.Trimmer
}

// New opens nothing.
func New(invocation Invocation) *Host {
	return &Host{Invocation: invocation, trimmer: &scratch.Trimmer{}}
}

// WorkDir is the folder that -C names, absolute and with its links resolved.
func (h *Host) WorkDir() (string, error) {
	dir, err := filepath.Abs(h.Dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("there is no folder %q; make it, or name another with -C", filepath.Clean(h.Dir))
	}
	return dir, err
}

// Store returns the journal, and opens it the first time.
func (h *Host) Store() (*store.Store, error) {
	if h.store != nil {
		return h.store, nil
	}
	paths, err := config.Locate(h.Getenv)
	if err != nil {
		return nil, err
	}
	address, remote, err := config.LoadStore(h.Getenv, h.Flags[config.StoreKey])
	if err != nil {
		return nil, err
	}
	if address == "" {
		h.store, err = store.Open(paths.State)
		return h.store, err
	}
	clone, _ := h.WorkDir() // only a command that needs the folder reports that it is missing
	h.store, err = store.OpenShared(paths.State, store.Shared{URL: address, Clone: clone, Remote: cmp.Or(h.remote, remote)})
	return h.store, err
}

// Machine is this one, for work that keeps no journal.
func (h *Host) Machine() (site.Machine, error) {
	paths, err := config.Locate(h.Getenv)
	return site.Machine{Paths: paths, Environ: h.Environ, Trimmer: h.trimmer}, err
}

// Open readies the Runtime, which runs and loops need. A second call does nothing.
func (h *Host) Open() error {
	if h.Runtime.Store != nil {
		return nil
	}
	machine, err := h.Machine()
	if err != nil {
		return err
	}
	if machine.Store, err = h.Store(); err != nil {
		return err
	}
	h.Runtime = run.Runtime{Machine: machine, Version: h.Version}
	if h.Tracer != nil {
		h.Runtime.Trace = h.Tracer.Follow(machine.Store)
	}
	return nil
}

// Close makes the idle copies small, and closes the journal, if it was opened.
func (h *Host) Close() {
	h.trimmer.Flush()
	if h.store != nil {
		h.store.Close()
	}
}

// orUnconfined tries something again with the sandbox off, if the system has none and the user agrees.
func orUnconfined[T any](h *Host, settings *config.Settings, try func() (T, error)) (T, error) {
	result, err := try()
	if errors.Is(err, sandbox.ErrUnavailable) && h.AllowNoSandbox != nil && h.AllowNoSandbox() {
		settings.Sandbox.Off = true
		return try()
	}
	return result, err
}

// Guard finds the sandbox for commands that belong to no run. If the user does without one, it turns it off in the settings.
func (h *Host) Guard(ctx context.Context, settings *config.Settings) (site.Guard, error) {
	machine, err := h.Machine()
	if err != nil {
		return site.Guard{}, err
	}
	providers := NewOptions(*settings, h.Getenv).Providers
	return orUnconfined(h, settings, func() (site.Guard, error) { return site.NewGuard(ctx, machine, *settings, providers) })
}
