package sandbox

import (
	"net"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/proc/reaper"
)

const remedy = "Allow user namespaces, install bubblewrap, use a kernel with Landlock (5.19 or later)"

func levels() []level {
	return []level{
		isolatingLevel(Namespaces, namespaceJail),
		isolatingLevel(Bubblewrap, bubblewrapJail),
		{kind: Landlock, probe: probeLandlock, gaps: landlockGaps, confine: confineByLandlock},
	}
}

// jailMaker returns a jail with the rules as its mounts.
type jailMaker func(rs rules, privateNetwork bool) (*proc.Jail, error)

// passedProbes has the probes that this process need not make again. If the host later refuses what it allowed, the
// sandbox fails to start.
var passedProbes sync.Map

// isolatingLevel describes a level that gives commands mounts and a loopback of their own.
func isolatingLevel(kind string, newJail jailMaker) level {
	return level{
		kind: kind, isolates: true, gaps: isolationGaps,
		// Hosts refuse at any point, from the clone to the mount of /proc, so only a real start tells.
		probe: func(c *Confiner) error {
			jail, err := newJail(nil, c.settings.Network != networkOn)
			if err != nil {
				return err
			}
			trial := [2]any{kind, c.settings.Network != networkOn}
			if _, known := passedProbes.Load(trial); known {
				return nil
			}
			jail.Steps = append(jail.Steps, dropCapabilities())
			if err = jail.Try(); err == nil {
				passedProbes.Store(trial, true)
			}
			return err
		},
		confine: func(b *Box, l *layout, setup *proc.Setup) (err error) {
			c := b.confiner
			setup.Jail, err = newJail(b.withPins(c.withSocketsCovered(l.rules)), c.settings.Network != networkOn)
			if err != nil {
				return err
			}
			b.openPorts(l, setup.Jail)
			return b.addLandlock(l, setup.Jail)
		},
	}
}

func isolationGaps(c *Confiner) (gaps []string) {
	if c.landlockABI < abiSockets {
		gaps = append(gaps, "Unix sockets that appear after the sandbox starts can be reached.")
	}
	if c.landlockABI < abiScopes && c.settings.Network == networkOn {
		gaps = append(gaps, "Abstract Unix sockets can be reached.")
	}
	return gaps
}

// openPorts has the proxy and the allowed ports opened on the private loopback, and served from outside.
func (b *Box) openPorts(l *layout, jail *proc.Jail) {
	if l.proxyPort == 0 {
		return
	}
	jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.Listen4, Flags: uint64(l.proxyPort)})
	for _, port := range l.ports {
		jail.Steps = append(jail.Steps, reaper.Step{Op: reaper.Listen4, Flags: uint64(port)}, reaper.Step{Op: reaper.Listen6, Flags: uint64(port), Optional: true})
	}
	jail.Serve = func(listener net.Listener) {
		if listener.Addr().(*net.TCPAddr).Port == l.proxyPort {
			go b.gate.Proxy(listener)
		} else {
			go b.gate.Forward(listener)
		}
	}
}

// rootCapabilities is what root needs to work in a checkout that another user owns, as is usual in
// containers, and to start a test's server as that user. None of it can change a mount or the network.
const rootCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_FSETID |
	1<<unix.CAP_KILL | 1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

func dropCapabilities() reaper.Step {
	if os.Geteuid() == 0 {
		return reaper.Step{Op: reaper.KeepOnly, Flags: rootCapabilities}
	}
	return reaper.Step{Op: reaper.KeepOnly}
}
