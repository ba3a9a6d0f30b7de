package loopback

import (
	"encoding/binary"
	"net/netip"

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

// receiverAt asks the kernel for the inode of the socket that gets what is sent to an address. The error is ENOENT if
// there is none. Reading /proc/net/tcp would take a thousand times as long on a busy host.
func receiverAt(protocol uint8, to netip.AddrPort) (inode uint32, err error) {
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
	if err != nil {
		return 0, err
	}
	const inodeAt = 68 // in inet_diag_msg
	if len(reply) < inodeAt+4 {
		return 0, unix.EBADMSG
	}
	return binary.NativeEndian.Uint32(reply[inodeAt:]), nil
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
