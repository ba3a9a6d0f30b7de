package loopback

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// address is a sockaddr of at least two bytes.
type address []byte

// addresses returns those that a connect or a send names.
func (c *call) addresses() ([]address, error) {
	m, err := c.openMemory()
	if err != nil {
		return nil, err
	}
	defer m.close()
	switch c.number {
	case unix.SYS_CONNECT:
		return m.appendAddress(nil, c.args[1], uint32(c.args[2]))
	case unix.SYS_SENDTO:
		return m.appendAddress(nil, c.args[4], uint32(c.args[5]))
	case unix.SYS_SENDMSG:
		return m.messageAddresses(c.args[1], 1)
	}
	const maxMessages = 1024 // the kernel sends no more in one call
	return m.messageAddresses(c.args[1], int(min(uint32(c.args[2]), maxMessages)))
}

// messageAddresses reads an array of mmsghdr, each of which starts like a msghdr: with an address and its size.
func (m memory) messageAddresses(pointer uint64, count int) (found []address, err error) {
	const stride, used = 64, 12
	if count == 0 {
		return nil, nil
	}
	headers, err := m.read(pointer, (count-1)*stride+used)
	for i := 0; i < count && err == nil; i++ {
		header := headers[i*stride:]
		found, err = m.appendAddress(found, binary.NativeEndian.Uint64(header), binary.NativeEndian.Uint32(header[8:]))
	}
	return found, err
}

func (m memory) appendAddress(list []address, pointer uint64, size uint32) ([]address, error) {
	const minSize, maxSize = 2, 128
	if pointer == 0 || size == 0 {
		return list, nil
	}
	if size < minSize {
		return nil, unix.EINVAL
	}
	data, err := m.read(pointer, int(min(size, maxSize)))
	return append(list, data), err
}

func (a address) family() uint16 { return binary.NativeEndian.Uint16(a) }

// ip returns where the address leads an IP socket. UDP takes one with no family for IPv4.
func (a address) ip() (netip.AddrPort, error) {
	var host netip.Addr
	switch family := a.family(); {
	case family != unix.AF_INET6 && family != unix.AF_INET && family != unix.AF_UNSPEC:
		return netip.AddrPort{}, unix.EAFNOSUPPORT
	case family == unix.AF_INET6 && len(a) >= 24:
		host = netip.AddrFrom16([16]byte(a[8:24])).Unmap()
	case family != unix.AF_INET6 && len(a) >= unix.SizeofSockaddrInet4:
		host = netip.AddrFrom4([4]byte(a[4:8]))
	default:
		return netip.AddrPort{}, unix.EINVAL
	}
	switch host {
	case netip.IPv4Unspecified():
		host = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified():
		host = netip.IPv6Loopback()
	}
	return netip.AddrPortFrom(host, binary.BigEndian.Uint16(a[2:])), nil
}
