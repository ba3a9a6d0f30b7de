package loopback

import (
	"net"
	"net/netip"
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

// checkUnreadable judges a call of a process whose memory is closed to tenon, such as a server that has given up root.
// Such servers answer their clients with sendmsg, and may connect where the kernel judges the address.
func (s *supervisor) checkUnreadable(c *call) error {
	if c.number == unix.SYS_SENDMSG || c.number == unix.SYS_SENDMMSG {
		return nil
	}
	size := uint32(c.args[2])
	hasSizeOfIP := size == unix.SizeofSockaddrInet4 || size == unix.SizeofSockaddrInet6
	kernelJudges := (hasSizeOfIP && s.tcpFilter != nil) || (!hasSizeOfIP && s.AllowsPath == nil)
	if c.number == unix.SYS_CONNECT && kernelJudges {
		return nil
	}
	return unix.EACCES
}

// checkIP refuses an address on another machine, and one on this machine at which no socket of the sandbox's receives.
func (s *supervisor) checkIP(protocol uint8, a address) error {
	const dnsPort = 53
	to, err := a.ip()
	if err != nil {
		return err
	}
	onLoopback := to.Addr().IsLoopback()
	if !onLoopback && !isLocal(to.Addr()) {
		return unix.ENETUNREACH
	}
	if onLoopback && protocol == unix.IPPROTO_TCP && slices.Contains(s.Ports, int(to.Port())) {
		return nil
	}
	receivers, err := findReceivers(protocol, to)
	if err != nil {
		return err
	}
	// A firewall can lead a port that no socket has to another, as Docker's does for its DNS server and published ports.
	// Any other such port is left to the kernel, which has its own ways to say that nothing listens.
	mayBeRedirected := len(receivers) == 0 && (!onLoopback || to.Port() == dnsPort)
	if mayBeRedirected || slices.ContainsFunc(receivers, func(inode uint32) bool { return !s.owns(inode) }) {
		return unix.ECONNREFUSED
	}
	return nil
}

// isLocal reports whether this machine has an IPv4 address. A container's name resolves to one, so tests look for their
// own servers there. The kernel leads IPv4 to such an address over the loopback device, but not IPv6.
func isLocal(host netip.Addr) bool {
	local, _ := net.InterfaceAddrs() // with no list, no address is local
	return host.Is4() && slices.ContainsFunc(local, func(a net.Addr) bool {
		network, ok := a.(*net.IPNet)
		return ok && network.IP.Equal(host.AsSlice())
	})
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
