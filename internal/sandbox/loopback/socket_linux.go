package loopback

import (
	"cmp"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// socketFlags may be added to the kind of a socket.
const socketFlags = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK

// giveSocket answers a call of socket, for IPv4 or IPv6.
func (s *supervisor) giveSocket(notices int, c *call) {
	// A command that has made a network namespace needs its sockets in there, from where they lead nowhere else.
	if network, err := os.Readlink(c.path("ns/net")); err == nil && s.network != "" && network != s.network {
		c.answer(notices, nil)
		return
	}
	kind := int(int32(c.args[1]))
	// Only the check of addresses holds UDP.
	if kind&^socketFlags == unix.SOCK_DGRAM && c.isUnreadable() {
		c.answer(notices, unix.EACCES)
		return
	}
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
	isTCP := kind&^socketFlags == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP)
	isUDP := kind&^socketFlags == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP)
	if kind&^socketFlags == unix.SOCK_RAW {
		return -1, unix.EPERM
	}
	if !isTCP && !isUDP {
		return -1, unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return -1, err
	}
	var stat unix.Stat_t
	if err := cmp.Or(s.restrict(fd, family, isTCP), unix.Fstat(fd, &stat)); err != nil {
		unix.Close(fd)
		return -1, err
	}
	s.own[uint32(stat.Ino)] = struct{}{}
	return fd, nil
}

// restrict binds a socket to the loopback device, and gives it a filter if the kernel allows that.
func (s *supervisor) restrict(fd, family int, isTCP bool) error {
	if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BINDTOIFINDEX, loopbackIndex); err != nil {
		return err
	}
	if !isTCP {
		return lockFilter(fd, udpFilter())
	}
	if s.tcpFilter == nil {
		return nil
	}
	err := cmp.Or(lockFilter(fd, s.tcpFilter), unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL, s.hopLimit))
	if err != nil || family != unix.AF_INET6 {
		return err
	}
	return unix.SetsockoptInt(fd, unix.IPPROTO_IPV6, unix.IPV6_UNICAST_HOPS, s.hopLimit)
}

// lockFilter gives a socket a packet filter that cannot be taken off.
func lockFilter(fd int, filter program) error {
	return cmp.Or(
		unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1),
	)
}

// FiltersTCP reports whether this process may give a TCP socket a packet filter. Recent kernels ask for CAP_NET_ADMIN.
var FiltersTCP = sync.OnceValue(func() bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return lockFilter(fd, give(keepPacket)) == nil
})
