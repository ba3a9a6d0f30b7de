package loopback

import (
	"errors"
	"net"
	"testing"

	"golang.org/x/sys/unix"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// connects reports whether one of the supervisor's sockets gets a connection, with no check of the address before it.
func connects(s *supervisor, port int) bool {
	fd := must(s.newSocket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0))
	defer unix.Close(fd)
	_ = unix.Connect(fd, &unix.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port})
	for {
		state := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		if _, err := unix.Poll(state, 300); !errors.Is(err, unix.EINTR) {
			return state[0].Revents == unix.POLLOUT
		}
	}
}

// A program that changes the address after the check meets only the socket's own filter.
func TestTheKernelAloneKeepsTCPInside(t *testing.T) {
	if !FiltersTCP() {
		t.Skip("this kernel gives an unprivileged process no filter for TCP")
	}
	listen := func() int {
		l := must(net.Listen("tcp", "127.0.0.1:0"))
		t.Cleanup(func() { l.Close() })
		return l.Addr().(*net.TCPAddr).Port
	}
	allowed := listen()
	s := newSupervisor(Policy{Ports: []int{allowed}})
	own := must(s.newSocket(unix.AF_INET, unix.SOCK_STREAM, 0))
	defer unix.Close(own)
	if err := errors.Join(unix.Bind(own, &unix.SockaddrInet4{}), unix.Listen(own, 1)); err != nil {
		t.Fatal(err)
	}
	ownPort := must(unix.Getsockname(own)).(*unix.SockaddrInet4).Port
	for port, want := range map[int]bool{allowed: true, ownPort: true, listen(): false} {
		if got := connects(s, port); got != want {
			t.Errorf("port %d: connected is %t", port, got)
		}
	}
	if err := unix.SetsockoptInt(own, unix.SOL_SOCKET, unix.SO_DETACH_FILTER, 0); err == nil {
		t.Error("the filter can be taken off")
	}
}

// The addresses are only judged. Nothing is sent to them.
func TestAnAddressOffTheLoopbackIsUnreachable(t *testing.T) {
	s := newSupervisor(Policy{Ports: []int{80}})
	for _, a := range []address{
		append(address{unix.AF_INET, 0, 0, 80, 192, 0, 2, 1}, make([]byte, 8)...),
		append(address{unix.AF_UNSPEC, 0, 0, 80, 192, 0, 2, 1}, make([]byte, 8)...),
		append(address{unix.AF_INET6, 0, 0, 80, 0, 0, 0, 0}, net.ParseIP("2001:db8::1")...),
		append(address{unix.AF_INET6, 0, 0, 80, 0, 0, 0, 0}, net.ParseIP("::ffff:192.0.2.1")...),
	} {
		for _, protocol := range []uint8{unix.IPPROTO_TCP, unix.IPPROTO_UDP} {
			if err := s.checkIP(protocol, a); !errors.Is(err, unix.ENETUNREACH) {
				t.Errorf("%v: got %v", a, err)
			}
			if err := s.checkIP(protocol, a[:7]); !errors.Is(err, unix.EINVAL) {
				t.Errorf("the start of %v: got %v", a, err)
			}
		}
	}
}

// Docker's DNS server has another port, to which the firewall leads 127.0.0.11:53. The address is only judged.
func TestTheDNSPortIsRefusedAlthoughNoSocketHasIt(t *testing.T) {
	s := newSupervisor(Policy{})
	for _, protocol := range []uint8{unix.IPPROTO_TCP, unix.IPPROTO_UDP} {
		for port, want := range map[byte]error{53: unix.ECONNREFUSED, 54: nil} {
			if err := s.checkIP(protocol, append(address{unix.AF_INET, 0, 0, port, 127, 0, 0, 11}, make([]byte, 8)...)); !errors.Is(err, want) {
				t.Errorf("port %d of protocol %d: got %v, want %v", port, protocol, err, want)
			}
		}
	}
}

func TestAnUnreadableProcessConnectsOnlyWhereTheKernelJudges(t *testing.T) {
	filtered := &supervisor{tcpFilter: give(keepPacket), Policy: Policy{AllowsPath: func(string) bool { return true }}}
	unfiltered := &supervisor{}
	toIP := &call{number: unix.SYS_CONNECT, args: [6]uint64{2: unix.SizeofSockaddrInet4}}
	toPath := &call{number: unix.SYS_CONNECT, args: [6]uint64{2: unix.SizeofSockaddrUnix}}
	for name, c := range map[string]struct{ got, want error }{
		"IP with a filter":       {filtered.checkUnreadable(toIP), nil},
		"IP with none":           {unfiltered.checkUnreadable(toIP), unix.EACCES},
		"a path, old Landlock":   {filtered.checkUnreadable(toPath), unix.EACCES},
		"a path, new Landlock":   {unfiltered.checkUnreadable(toPath), nil},
		"a datagram's addressee": {filtered.checkUnreadable(&call{number: unix.SYS_SENDTO}), unix.EACCES},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}
