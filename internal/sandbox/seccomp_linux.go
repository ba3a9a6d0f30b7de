package sandbox

import (
	"slices"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/loopback"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

// seccompWorks is set once a probe has passed. If the host later refuses the filter, the sandbox fails to start.
var seccompWorks atomic.Bool

// probeSeccomp says why seccomp cannot close the network here.
func probeSeccomp() error {
	if seccompWorks.Load() {
		return nil
	}
	var unsupervised error
	jail := &proc.Jail{Steps: []reaper.Step{filterStep(loopback.Policy{})}}
	jail.Supervise = func(notices, reaperID int) func() {
		unsupervised = loopback.Probe(reaperID)
		return func() { unix.Close(notices) }
	}
	if err := jail.Try(); unsupervised == nil && err != nil {
		return err
	}
	seccompWorks.Store(unsupervised == nil)
	return unsupervised
}

func filterStep(p loopback.Policy) reaper.Step {
	return reaper.Step{Op: reaper.Filter, Flags: unix.SYS_SECCOMP, Data: loopback.Filter(p)}
}

// addSeccomp keeps commands that share the host's network to their own listeners, the proxy and the allowed ports.
func (b *Box) addSeccomp(l *layout, jail *proc.Jail) {
	c := b.confiner
	policy := loopback.Policy{Ports: append(slices.Clone(l.ports), l.proxyPort), ChecksAbstract: c.landlockABI < abiScopes}
	if c.landlockABI < abiSockets {
		policy.AllowsPath = c.socketTest(l.rules)
	}
	jail.Steps = append(jail.Steps, filterStep(policy))
	jail.Supervise = func(notices, _ int) func() { return loopback.Supervise(notices, policy) }
}

// socketTest returns a test for the Unix sockets that are allowed, or that lie where commands can make their own and
// were not there at the start.
func (c *Confiner) socketTest(rs rules) func(path string) bool {
	var allowed []string
	for _, socket := range c.settings.AllowSockets {
		allowed = append(allowed, resolve(socket))
	}
	rs = slices.Clone(rs)
	rs.add(writable, "/dev/shm")
	known := c.knownSockets()
	for i, path := range known {
		known[i] = resolve(path)
	}
	return func(path string) bool {
		isAllowed := slices.ContainsFunc(allowed, func(given string) bool { return paths.Within(given, path) })
		return isAllowed || (rs.find(path).access == writable && !slices.Contains(known, path))
	}
}
