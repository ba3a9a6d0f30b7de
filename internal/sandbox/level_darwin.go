package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

const (
	remedy      = "Start tenon outside any other sandbox"
	sandboxExec = "/usr/bin/sandbox-exec"
)

func levels() []level {
	mac := newMacHost(userFolders, "/tmp")
	return []level{{kind: Seatbelt, probe: probeSeatbelt, gaps: seatbeltGaps, layOut: mac.layOut, confine: confineBySeatbelt}}
}

// userFolders returns the user's temp, cache and data folders. Where the system names none, programs use TMPDIR.
var userFolders = sync.OnceValue(func() []string {
	getconf := exec.Command("/usr/bin/getconf", "DARWIN_USER_DIR")
	getconf.Env = []string{} // so that it appends no suffix
	output, err := getconf.Output()
	data := string(bytes.TrimSpace(output))
	if err != nil || filepath.Base(data) != "0" {
		return nil
	}
	parent := filepath.Dir(resolve(data))
	return []string{filepath.Join(parent, "T"), filepath.Join(parent, "C"), filepath.Join(parent, "0")}
})

func probeSeatbelt(c *Confiner) error {
	profile := seatbeltProfile(&layout{}, os.Getuid(), c.settings.Network, nil)
	if output, err := exec.Command(sandboxExec, "-p", profile, "/usr/bin/true").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, bytes.TrimSpace(output))
	}
	return nil
}

func seatbeltGaps(c *Confiner) []string {
	gaps := []string{
		"A process that starts its own session and clears its environment may outlive the run, still confined.",
		"Commands can leave files in /tmp, and change those that other programs add there during the run.",
	}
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
	setup.Prefix = []string{sandboxExec, "-p", seatbeltProfile(l, os.Getuid(), b.confiner.settings.Network, sockets)}
	return nil
}

func landlockABI() int { return 0 }

// hostListens reports false. Seatbelt closes no port, so there is never a closed one to explain.
func hostListens(int) bool { return false }
