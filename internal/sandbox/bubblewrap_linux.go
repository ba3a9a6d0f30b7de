package sandbox

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

func bubblewrapJail(rs rules, privateNetwork bool) (*proc.Jail, error) {
	// PATH is not searched: it often holds folders of the project, where a command could leave a bwrap of its own.
	places := []string{"/usr/bin/bwrap", "/bin/bwrap", "/usr/local/bin/bwrap", "/run/current-system/sw/bin/bwrap"}
	at := slices.IndexFunc(places, lookup.Exists)
	if at < 0 {
		return nil, errors.New("it is not installed")
	}
	return &proc.Jail{Wrapper: func() []string { return bubblewrapCommand(places[at], rs, privateNetwork) }}, nil
}

func bubblewrapCommand(program string, rs rules, privateNetwork bool) []string {
	args := []string{program, "--unshare-pid", "--unshare-ipc", "--as-pid-1", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev"}
	if os.Geteuid() == 0 {
		args = append(args, "--remount-ro", "/proc", "--chmod", "1777", "/dev/shm")
	}
	if privateNetwork {
		args = append(args, "--unshare-net")
	}
	var seals []string
	for _, r := range rs {
		switch {
		case r.access == writable:
			args = append(args, "--dev-bind", cmp.Or(r.source, r.path), r.path)
		case r.why == whySecret && !lookup.Exists(r.path):
			// The env file has been removed, so there is nothing to cover.
		case r.access == readOnly:
			args = append(args, "--ro-bind", cmp.Or(r.source, r.path), r.path)
		case isDir(r.path):
			args = append(args, "--tmpfs", r.path)
			seals = append(seals, "--remount-ro", r.path)
		case lookup.Exists(r.path): // sockets come and go, and bwrap fails on one that has gone
			args = append(args, "--ro-bind", os.DevNull, r.path)
		}
	}
	return slices.Concat(args, seals, []string{"--"})
}
