package sandbox

import (
	"bytes"
	"fmt"
	"os/exec"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

const (
	remedy      = "Start tenon outside any other sandbox"
	sandboxExec = "/usr/bin/sandbox-exec"
)

func levels() []level {
	return []level{{kind: Seatbelt, probe: probeSeatbelt, gaps: seatbeltGaps, confine: confineBySeatbelt}}
}

func probeSeatbelt(c *Confiner) error {
	profile := seatbeltProfile(&layout{}, c.settings.Network, nil)
	if output, err := exec.Command(sandboxExec, "-p", profile, "/usr/bin/true").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

func seatbeltGaps(c *Confiner) []string {
	gaps := []string{"A process that starts its own session and clears its environment may outlive the run, still confined."}
	if c.settings.Network != networkOn {
		gaps = append(gaps, "Every port of the host's loopback can be reached.")
	}
	return gaps
}

func confineBySeatbelt(b *Box, l *layout, setup *proc.Setup) error {
	var sockets []string
	for _, socket := range b.confiner.settings.AllowSockets {
		sockets = append(sockets, resolve(socket))
	}
	setup.Prefix = []string{sandboxExec, "-p", seatbeltProfile(l, b.confiner.settings.Network, sockets)}
	return nil
}

func landlockABI() int { return 0 }

// hostListens reports false. Seatbelt closes no port, so there is never a closed one to explain.
func hostListens(int) bool { return false }
