package loopback

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// check returns the error with which a connect or a send must fail, if any.
func (s *supervisor) check(c *call) error {
	addresses, err := c.addresses()
	if err != nil || len(addresses) == 0 {
		return err
	}
	protocol, err := c.protocol()
	if err != nil {
		return err
	}
	for _, a := range slices.CompactFunc(addresses, slices.Equal) {
		disconnects := c.number == unix.SYS_CONNECT && a.family() == unix.AF_UNSPEC
		switch {
		case disconnects:
		case strings.HasPrefix(protocol, "TCP"):
			err = s.checkIP(unix.IPPROTO_TCP, a)
		case strings.HasPrefix(protocol, "UDP"):
			err = s.checkIP(unix.IPPROTO_UDP, a)
		case a.family() == unix.AF_UNIX && len(a) > 2:
			err = s.checkUnix(c, string(a[2:]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkIP gives the errors that a network namespace with only a loopback would give.
func (s *supervisor) checkIP(protocol uint8, a address) error {
	to, err := a.ip()
	if err != nil {
		return err
	}
	if !to.Addr().IsLoopback() {
		return unix.ENETUNREACH
	}
	if protocol == unix.IPPROTO_TCP && slices.Contains(s.Ports, int(to.Port())) {
		return nil
	}
	inode, err := receiverAt(protocol, to)
	if errors.Is(err, unix.ENOENT) {
		return nil // the kernel has its own ways to say that nothing listens
	}
	if err == nil && !s.owns(inode) {
		return unix.ECONNREFUSED
	}
	return err
}

func (s *supervisor) owns(inode uint32) bool {
	_, found := s.own[inode]
	return found
}

// checkUnix gives the errors that a newer Landlock would give.
func (s *supervisor) checkUnix(c *call, name string) error {
	if name[0] == 0 {
		return s.checkAbstract(name)
	}
	if s.AllowsPath == nil {
		return nil
	}
	path, _, _ := strings.Cut(name, "\x00")
	if entry, isOwn := strings.CutPrefix(path, "/proc/self/"); isOwn {
		path = c.path(entry)
	} else if !filepath.IsAbs(path) {
		path = c.path("cwd/" + path)
	}
	path, err := filepath.EvalSymlinks(path)
	if err == nil && !s.AllowsPath(path) {
		return unix.EACCES
	}
	return err
}

// checkAbstract refuses a name that a socket outside has. The connections that a listener has accepted show its name too.
func (s *supervisor) checkAbstract(name string) error {
	if !s.ChecksAbstract {
		return nil
	}
	table, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return err
	}
	const kind, state, inode, datagram, connected = 4, 5, 6, "0002", "03"
	for line := range strings.Lines(string(table)) {
		row, found := strings.CutSuffix(line, " "+strings.ReplaceAll(name, "\x00", "@")+"\n")
		fields := strings.Fields(row)
		if !found || len(fields) != inode+1 || fields[inode] == "0" || (fields[kind] != datagram && fields[state] == connected) {
			continue
		}
		if number, _ := strconv.ParseUint(fields[inode], 10, 32); !s.owns(uint32(number)) {
			return unix.EPERM
		}
	}
	return nil
}

// noteBound counts the socket of a call of bind as the sandbox's own.
func (s *supervisor) noteBound(c *call) error {
	var stat unix.Stat_t
	err := unix.Stat(c.socketPath(), &stat)
	if err == nil && stat.Mode&unix.S_IFMT == unix.S_IFSOCK {
		s.own[uint32(stat.Ino)] = struct{}{}
	}
	return err
}
