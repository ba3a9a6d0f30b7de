package loopback

import (
	"cmp"
	"os"

	"golang.org/x/sys/unix"
)

// giveSocket answers a call of socket, for IPv4 or IPv6.
func (s *supervisor) giveSocket(notices int, c *call) {
	// A command that has made a network namespace needs its sockets in there, from where they lead nowhere else.
	if network, err := os.Readlink(c.path("ns/net")); err == nil && s.network != "" && network != s.network {
		c.answer(notices, nil)
		return
	}
	kind := int(int32(c.args[1]))
	fd, err := s.newSocket(int(int32(c.args[0])), kind, int(int32(c.args[2])))
	if err == nil {
		err = c.answerWith(notices, fd, kind&unix.SOCK_CLOEXEC != 0)
		unix.Close(fd)
	}
	if err != nil {
		c.answer(notices, err)
	}
}

// newSocket makes a TCP or UDP socket that is kept to the loopback, and notes it as the sandbox's own.
func (s *supervisor) newSocket(family, kind, protocol int) (int, error) {
	var filter program
	switch plain := kind &^ (unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK); {
	case plain == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		filter = s.tcpFilter
	case plain == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP):
		filter = udpFilter()
	case plain == unix.SOCK_RAW:
		return -1, unix.EPERM
	default:
		return -1, unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if err := cmp.Or(s.restrict(fd, family, filter), unix.Fstat(fd, &stat)); err != nil {
		unix.Close(fd)
		return -1, err
	}
	s.own[uint32(stat.Ino)] = struct{}{}
	return fd, nil
}

// restrict binds a socket to the loopback device and locks its filter, which no command has the privilege to undo for TCP.
func (s *supervisor) restrict(fd, family int, filter program) error {
	err := cmp.Or(
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopbackIndex),
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1),
		unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL, s.hopLimit),
	)
	if err != nil || family != unix.AF_INET6 {
		return err
	}
	return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, s.hopLimit)
}
