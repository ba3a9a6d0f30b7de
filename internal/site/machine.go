package site

import (
	"os"
	"path/filepath"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/journal/store"
)

// Machine is what all the sites of a process share.
type Machine struct {
	// Store is nil for a command that keeps no journal, such as verify.
	Store *store.Store
	Paths config.Paths
	// Environ is the environment that commands inherit, less its secrets.
	Environ []string
	Trimmer *scratch.Trimmer
}

// StateDir is the folder for trees, copies and worktrees. A journal in PostgreSQL has one of its own.
func (m Machine) StateDir() string {
	if m.Store != nil {
		return m.Store.Dir
	}
	return m.Paths.State
}

// CheckSpace returns disk.ErrFull if the state folder, the temp folder or one of the others can take nothing more.
// What goes wrong meanwhile says nothing of the work, so callers do not store it: the work is interrupted, and done again.
func (m Machine) CheckSpace(others ...string) error {
	return disk.CheckSpace(append(others, m.StateDir(), os.TempDir())...)
}

// AgentOptions are those with which tenon finds and inspects the coding CLIs.
func (m Machine) AgentOptions() agentcli.Options {
	return agentcli.Options{Environ: m.Environ, StateDir: AgentsDir(m.Paths.State)}
}

// AgentsDir is the folder, in a state folder, for the files of running coding CLIs.
func AgentsDir(state string) string { return filepath.Join(state, "agents") }
