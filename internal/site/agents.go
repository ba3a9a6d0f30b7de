package site

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// Agents starts coding CLIs in workplaces, one at a time.
type Agents struct {
	runner   *agentcli.Runner
	settings config.Settings
	// environ is the user's.
	environ []string
	// passed names the secret variables that the user lets a CLI have.
	passed []string
	// workplace is where the CLI works that was started last, and box is the sandbox of its process.
	workplace *Workplace
	box       atomic.Pointer[sandbox.Box]
}

// NewAgents starts nothing. No CLI is given the guard's secrets or the providers' keys, but for its own.
func NewAgents(m Machine, guard Guard, settings config.Settings, providers *provider.Set) *Agents {
	a := &Agents{settings: settings, environ: m.Environ, passed: slices.Concat(settings.AgentEnv, guard.Confiner.AllowedNames())}
	options := m.AgentOptions()
	options.Secrets = slices.Concat(providers.Secrets(), guard.Confiner.Secrets(), settings.MCPSecrets(proc.Getenv(m.Environ)))
	options.Prices = settings.Prices
	options.Spawn = a.spawn
	options.Confined = !settings.Sandbox.Off
	options.Resolve = agentcli.LocalFiles
	options.GuardGit = !guard.Confiner.ShieldsGit()
	a.runner = agentcli.New(options)
	return a
}

// Request begins a request to a CLI with what the settings let it have.
func (a *Agents) Request(agent agentcli.Agent) agentcli.Request {
	return agentcli.Request{Agent: agent, PassEnv: a.passed, CloudCredentials: a.settings.CloudCredentials}
}

// Check finds a CLI installed and healthy, and says which credential it will use.
func (a *Agents) Check(ctx context.Context, agent agentcli.Agent) (agentcli.Readiness, error) {
	return a.runner.Check(ctx, a.Request(agent))
}

// Home returns the home folder for a CLI in a workplace. An author's is authorHome, which is kept for a resume.
// A reviewer's lasts as long as its workplace, so that no author ever sees it.
func (a *Agents) Home(agent agentcli.Agent, w *Workplace, authorHome string) (home *agentcli.Home, err error) {
	if w.Copy == nil {
		return a.runner.Lease(agent, authorHome)
	}
	if w.agentHome == nil {
		w.agentHome, err = a.runner.Lease(agent, "")
	}
	return w.agentHome, err
}

// Start starts a CLI in a workplace.
func (a *Agents) Start(ctx context.Context, w *Workplace, request agentcli.Request) (*agentcli.Run, error) {
	if _, err := w.beginWork(); err != nil {
		return nil, err
	}
	a.workplace = w
	return a.runner.Start(ctx, request)
}

// Sandbox is that of the CLI that was started last.
func (a *Agents) Sandbox() *sandbox.Box { return a.box.Load() }

// spawn gives each process a sandbox of its own: the workplace's, with a way through to the CLI's service and its home.
func (a *Agents) spawn(launch agentcli.Launch) (*agentcli.Process, error) {
	area := a.workplace.area
	area.Environ = launch.Env
	area.Env = onAgentsPath(area.Env, a.environ, launch.Env)
	area.Hosts = launch.Needs.Hosts
	area.Keychain = launch.Needs.Keychain
	area.ReadOnly = launch.Needs.ReadOnly
	area.Readable = slices.Concat(area.Readable, launch.Needs.Readable)
	area.Writable = slices.Concat(area.Writable, launch.Needs.Writable)
	lent, err := a.workplace.site.openBox(area)
	if err != nil {
		return nil, err
	}
	box := lent.box
	p, err := box.Shell.Start(append([]string{launch.Path}, launch.Args...), launch.Dir)
	if err != nil {
		return nil, errors.Join(err, lent.close())
	}
	a.box.Store(box)
	return &agentcli.Process{Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Wait: p.Wait, Terminate: p.Terminate, Kill: lent.close}, nil
}
