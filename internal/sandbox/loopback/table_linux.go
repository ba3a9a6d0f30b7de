package loopback

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// listedReceivers does the work of lookUpReceiver from the tables in /proc/net, which takes milliseconds.
func listedReceivers(protocol uint8, to netip.AddrPort) (inodes []uint32, err error) {
	path := "/proc/net/tcp"
	if protocol == unix.IPPROTO_UDP {
		path = "/proc/net/udp"
	}
	ipv4, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	ipv6, err := os.ReadFile(path + "6")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return receiversIn(string(ipv4)+string(ipv6), protocol, to), nil
}

// receiversIn finds the rows of a table whose socket is bound to an address, or to its port on all addresses.
func receiversIn(table string, protocol uint8, to netip.AddrPort) (inodes []uint32) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	port := fmt.Sprintf(":%04X", to.Port())
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) <= inode || (protocol == unix.IPPROTO_TCP && fields[state] != listening) {
			continue
		}
		digits, hasPort := strings.CutSuffix(fields[local], port)
		if !hasPort {
			continue
		}
		host := listedHost(digits)
		// A socket on all IPv6 addresses usually takes IPv4 too.
		takesAll := host == netip.IPv6Unspecified() || (host == netip.IPv4Unspecified() && to.Addr().Is4())
		if number, err := strconv.ParseUint(fields[inode], 10, 32); err == nil && (takesAll || host == to.Addr()) {
			inodes = append(inodes, uint32(number))
		}
	}
	return inodes
}

// listedHost reads an address that the kernel has printed as 32-bit numbers. It returns the zero address for other text.
func listedHost(digits string) netip.Addr {
	data, err := hex.DecodeString(digits)
	if err != nil || len(data)%4 != 0 {
		return netip.Addr{}
	}
	for word := range slices.Chunk(data, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	host, _ := netip.AddrFromSlice(data)
	return host.Unmap()
}
