// Package sandbox confines commands: what they may write, read and reach.
//
// Plan picks the strongest mechanism that the host allows, once. Each Open then
// gives a Box, whose Shell runs commands under it. A program that uses the
// package calls proc.Init first. docs/reference/security.md says what holds at each level.
package sandbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// ErrUnavailable means that this host offers no way to confine commands.
var ErrUnavailable = errors.New("commands cannot be sandboxed here")

// LevelVariable names the first Kind that Plan may try, or "none". It is read
// from Options.Environ alone, so no file of a repository can set it.
const LevelVariable = "TENON_SANDBOX_LEVEL"

// The kinds of confinement.
const (
	Namespaces = "namespaces"
	Bubblewrap = "bubblewrap"
	Landlock   = "landlock"
	Seatbelt   = "seatbelt"
	Off        = "off"
)

// The values of Settings.Network.
const (
	networkOff      = "off"
	networkPackages = "packages"
	networkOn       = "on"
)

// Options are the inputs of Plan.
type Options struct {
	Settings config.Sandbox
	// Environ is the user's environment, with provider keys removed already. Commands get it without what looks secret.
	Environ []string
	// Removed names the variables that held those keys, for a command that fails for want of one.
	Removed []string
	Paths   config.Paths
	// Toolchains describes the package managers whose caches are writable, whose registries can be
	// reached, and whose credentials are hidden.
	Toolchains []toolchain.Toolchain
}

// level is one mechanism of confinement.
type level struct {
	kind string
	// isolates is set when commands get mounts and a loopback of their own.
	isolates bool
	// probe says why the mechanism cannot be used here.
	probe func(*Confiner) error
	gaps  func(*Confiner) []string
	// layOut, if set, adds what only this level needs.
	layOut func(*Box, *layout) error
	// confine fills in the Prefix or the Jail.
	confine func(*Box, *layout, *proc.Setup) error
}

// Confiner opens sandboxes. It is safe for concurrent use.
type Confiner struct {
	settings   config.Sandbox
	paths      config.Paths
	user       toolchain.User
	toolchains []toolchain.Toolchain
	level      level
	// passedOver says why each stronger level was not taken.
	passedOver []string
	// landlockABI is 0 without Landlock.
	landlockABI int
	environ     environ
	// seccompErr says why the network cannot be closed under Landlock alone.
	seccompErr error
	// variables are those of the env file.
	variables []dotenv.Variable
	exposed   exposedSecrets

	// These are read when a Box first needs them, which keeps them out of a run's start.
	caches, registries func() []string
	credentials        func() []string
	mixedFiles         func() []toolchain.MixedFile
	hidden             func() []rule
	hiddenPaths        func() []string
}

// Plan finds the strongest confinement that this host allows, and reads the env file.
// With none, unless the sandbox is turned off, the error is ErrUnavailable and gives the fix.
// It is ErrUnenforceable if the confinement cannot enforce a limit that the user asked for.
func Plan(ctx context.Context, o Options) (*Confiner, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &Confiner{settings: o.Settings, paths: o.Paths, toolchains: o.Toolchains, user: slices.Clone(o.Environ), level: level{kind: Off}, landlockABI: landlockABI()}
	c.settings.Network = cmp.Or(c.settings.Network, networkPackages)
	// Both take some milliseconds, and the choice of a level needs no secrets.
	var sorting sync.WaitGroup
	sorting.Go(func() { c.environ = newEnviron(o) })
	defer sorting.Wait()
	c.caches = sync.OnceValue(func() []string { return c.user.Caches(o.Toolchains) })
	c.registries = sync.OnceValue(func() []string { return c.user.Registries(o.Toolchains) })
	c.credentials = sync.OnceValue(func() []string { return c.user.Credentials(o.Toolchains) })
	c.mixedFiles = sync.OnceValue(func() []toolchain.MixedFile { return c.user.MixedFiles(o.Toolchains) })
	c.hidden = sync.OnceValue(c.hiddenEverywhere)
	c.hiddenPaths = sync.OnceValue(c.findHiddenPaths)
	if err := c.readEnvFile(); err != nil {
		return nil, err
	}
	if !c.settings.Off {
		if err := c.chooseLevel(); err != nil {
			return nil, err
		}
	}
	sorting.Wait()
	if err := c.checkLimits(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Confiner) readEnvFile() (err error) {
	if c.settings.EnvFile == "" {
		return nil
	}
	if c.variables, err = dotenv.Read(c.settings.EnvFile, c.user.Getenv); err != nil {
		return fmt.Errorf("env file: %w", err)
	}
	return nil
}

func (c *Confiner) chooseLevel() error {
	candidates := levels()
	var reasons []string
	if first := c.user.Getenv(LevelVariable); first != "" {
		at := slices.IndexFunc(candidates, func(l level) bool { return l.kind == first })
		if first == "none" {
			at = len(candidates)
		} else if at < 0 {
			return fmt.Errorf("%s is %q, which is no kind of sandbox on this system; unset it", LevelVariable, first)
		}
		candidates = candidates[at:]
		reasons = []string{LevelVariable + " is " + first}
	}
	for _, l := range candidates {
		err := l.probe(c)
		if err == nil {
			c.level = l
			c.passedOver = reasons
			return nil
		}
		reasons = append(reasons, l.kind+": "+err.Error())
	}
	if reasons == nil {
		reasons = []string{"this system has no sandbox"}
	}
	return fmt.Errorf("%w (%s). %s, or pass --sandbox off to run commands unconfined", ErrUnavailable, strings.Join(reasons, "; "), remedy)
}

// Kind is Namespaces, Bubblewrap, Landlock, Seatbelt or Off.
func (c *Confiner) Kind() string { return c.level.kind }

// PassedOver says why each level that is stronger than Kind was not taken.
func (c *Confiner) PassedOver() []string { return c.passedOver }

// ShieldsGit reports whether commands get a view of the repository in which they cannot move refs.
func (c *Confiner) ShieldsGit() bool { return runtime.GOOS != "windows" }

// Gaps says, in short sentences, what this sandbox does not enforce. With the sandbox off there are none to list.
func (c *Confiner) Gaps() []string {
	if c.Kind() == Off {
		return nil
	}
	return c.level.gaps(c)
}

// Fingerprint changes with the settings and the passed variables that could alter a test's result.
func (c *Confiner) Fingerprint() string {
	settings := c.settings
	settings.AllowEnv = nil // only what it lets through counts, so that verify and a run can share their results
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %#v %q %q", c.Kind(), settings, c.variables, c.environ.allowed)))[:32]
}
