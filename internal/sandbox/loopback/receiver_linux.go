package loopback

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"sync"

	"golang.org/x/sys/unix"
)

// loopbackIndex is the loopback device's in every network namespace.
const loopbackIndex = 1

// endpoints is the kernel's inet_diag_sockid.
type endpoints struct {
	Ports  [2][2]byte
	Hosts  [2][16]byte
	Device uint32
	Cookie uint64
}

// kernelLooksUp reports whether lookUpReceiver works. A kernel without tcp_diag or udp_diag says of every port that
// nothing has it, so only a port that is known to be open tells.
var kernelLooksUp = sync.OnceValue(func() bool {
	tcp, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return false
	}
	defer tcp.Close()
	udp, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		return false
	}
	defer udp.Close()
	// A failure finds no socket.
	foundTCP, _ := lookUpReceiver(unix.IPPROTO_TCP, netip.MustParseAddrPort(tcp.Addr().String()))
	foundUDP, _ := lookUpReceiver(unix.IPPROTO_UDP, netip.MustParseAddrPort(udp.LocalAddr().String()))
	return len(foundTCP) > 0 && len(foundUDP) > 0
})

// findReceivers returns the inodes of the sockets that may get what is sent to an address of this machine.
func findReceivers(protocol uint8, to netip.AddrPort) ([]uint32, error) {
	if kernelLooksUp() {
		return lookUpReceiver(protocol, to)
	}
	return listedReceivers(protocol, to)
}

// lookUpReceiver asks the kernel for the inode of the socket that gets what is sent to an address, if there is one.
func lookUpReceiver(protocol uint8, to netip.AddrPort) (inodes []uint32, err error) {
	const anyCookie = 1<<64 - 1
	request := struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [6]byte
		Endpoints        endpoints
	}{Family: unix.AF_INET6, Protocol: protocol, Endpoints: endpoints{Device: loopbackIndex, Cookie: anyCookie}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if to.Addr().Is4() {
		request.Family = unix.AF_INET
	}
	// The kernel takes the receiver's end first for TCP, and second for UDP.
	end := 0
	if protocol == unix.IPPROTO_UDP {
		end = 1
	}
	binary.BigEndian.PutUint16(request.Endpoints.Ports[end][:], to.Port())
	copy(request.Endpoints.Hosts[0][:], to.Addr().AsSlice())
	copy(request.Endpoints.Hosts[1][:], to.Addr().AsSlice())
	message, _ := binary.Append(nil, binary.NativeEndian, request) // it has a fixed size
	reply, err := askKernel(message)
	if errors.Is(err, unix.ENOENT) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	const inodeAt = 68 // in inet_diag_msg
	if len(reply) < inodeAt+4 {
		return nil, unix.EBADMSG
	}
	return []uint32{binary.NativeEndian.Uint32(reply[inodeAt:])}, nil
}

// askKernel sends one request about sockets, and returns the body of the reply.
func askKernel(request []byte) ([]byte, error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	if _, err := unix.Write(fd, request); err != nil {
		return nil, err
	}
	// The reply is there once the write has returned.
	reply := make([]byte, 512)
	n, err := unix.Read(fd, reply)
	if err != nil {
		return nil, err
	}
	if n < unix.SizeofNlMsghdr+4 {
		return nil, unix.EBADMSG
	}
	body := reply[unix.SizeofNlMsghdr:n]
	if kind := binary.NativeEndian.Uint16(reply[4:]); kind == unix.NLMSG_ERROR {
		return nil, unix.Errno(-int32(binary.NativeEndian.Uint32(body)))
	}
	return body, nil
}
