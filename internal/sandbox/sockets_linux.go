package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

// withSocketsCovered hides the host's Unix sockets one by one, for kernels whose Landlock cannot close them all.
func (c *Confiner) withSocketsCovered(rs rules) rules {
	if c.landlockABI >= abiSockets {
		return rs
	}
	covered := slices.Clone(rs)
	for _, path := range c.knownSockets() {
		if info, err := os.Stat(path); err != nil || info.Mode()&fs.ModeSocket == 0 {
			continue
		}
		path = resolve(path)
		allowed := slices.ContainsFunc(c.settings.AllowSockets, func(given string) bool { return paths.Within(resolve(given), path) })
		if !allowed && !paths.Within("/dev", path) {
			covered = append(covered, rule{path: path, access: noAccess})
		}
	}
	return covered.inOrder()
}

// knownSockets returns the paths that the kernel lists, and the places where sockets are usually mounted into a container.
func (c *Confiner) knownSockets() []string {
	sockets, _ := filepath.Glob("/run/*.sock")
	nested, _ := filepath.Glob("/run/*/*.sock")
	sockets = append(append(sockets, nested...), "/var/run/docker.sock", c.user.Getenv("SSH_AUTH_SOCK"))
	table, _ := os.ReadFile("/proc/net/unix")
	for line := range strings.Lines(string(table)) {
		if _, path, ok := strings.Cut(strings.TrimSuffix(line, "\n"), " /"); ok {
			sockets = append(sockets, "/"+path)
		}
	}
	slices.Sort(sockets)
	return slices.Compact(sockets)
}

// hostListens reports whether a TCP server outside has the port, without connecting to it.
func hostListens(port int) bool {
	const local, state, listening = 1, 3, "0A"
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, _ := os.ReadFile(file)
		for line := range strings.Lines(string(table)) {
			fields := strings.Fields(line)
			isListening := len(fields) > state && fields[state] == listening
			if isListening && strings.HasSuffix(fields[local], fmt.Sprintf(":%04X", port)) {
				return true
			}
		}
	}
	return false
}
