package loopback

import (
	"net/netip"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

// receive opens a socket on a free port of an address, and returns the port and the socket's inode.
func receive(t *testing.T, protocol uint8, host netip.Addr) (port uint16, inode uint32) {
	kind := map[uint8]int{unix.IPPROTO_TCP: unix.SOCK_STREAM, unix.IPPROTO_UDP: unix.SOCK_DGRAM}[protocol]
	family := unix.AF_INET6
	var bound unix.Sockaddr = &unix.SockaddrInet6{Addr: host.As16()}
	if host.Is4() {
		family = unix.AF_INET
		bound = &unix.SockaddrInet4{Addr: host.As4()}
	}
	fd := must(newSupervisor(Policy{}).newSocket(family, kind, 0))
	t.Cleanup(func() { unix.Close(fd) })
	var stat unix.Stat_t
	if unix.Bind(fd, bound) != nil || unix.Fstat(fd, &stat) != nil || (kind == unix.SOCK_STREAM && unix.Listen(fd, 1) != nil) {
		t.Fatalf("cannot receive on %s", host)
	}
	name := must(unix.Getsockname(fd))
	if host.Is4() {
		return uint16(name.(*unix.SockaddrInet4).Port), uint32(stat.Ino)
	}
	return uint16(name.(*unix.SockaddrInet6).Port), uint32(stat.Ino)
}

func TestTheTablesAgreeWithTheKernelsLookUp(t *testing.T) {
	if !kernelLooksUp() {
		t.Skip("this kernel has no tcp_diag or no udp_diag")
	}
	for _, protocol := range []uint8{unix.IPPROTO_TCP, unix.IPPROTO_UDP} {
		for _, bound := range []string{"127.0.0.1", "0.0.0.0", "::1", "::", "::ffff:127.0.0.2"} {
			port, inode := receive(t, protocol, netip.MustParseAddr(bound))
			found := 0
			for _, asked := range []string{"127.0.0.1", "127.0.0.2", "::1"} {
				to := netip.AddrPortFrom(netip.MustParseAddr(asked), port)
				want := slices.Contains(must(lookUpReceiver(protocol, to)), inode)
				if got := slices.Contains(must(listedReceivers(protocol, to)), inode); got != want {
					t.Errorf("protocol %d on %s, asked at %s: listed is %t", protocol, bound, asked, got)
				} else if got {
					found++
				}
			}
			if found == 0 {
				t.Errorf("protocol %d on %s was found at no address", protocol, bound)
			}
		}
	}
}

func FuzzReceiversIn(f *testing.F) {
	f.Add("0: 0100007F:0050 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 77 1\n")
	f.Fuzz(func(t *testing.T, table string) {
		to := netip.MustParseAddrPort("127.0.0.1:80")
		all := receiversIn(table, unix.IPPROTO_UDP, to)
		for _, listener := range receiversIn(table, unix.IPPROTO_TCP, to) {
			if !slices.Contains(all, listener) {
				t.Errorf("%d listens, but is not bound", listener)
			}
		}
	})
}
