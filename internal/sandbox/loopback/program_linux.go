package loopback

import (
	"encoding/binary"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// program is classic BPF, as seccomp and sockets take it.
type program []unix.SockFilter

func load(size uint16, offset int32) program {
	return program{{Code: unix.BPF_LD | unix.BPF_ABS | size, K: uint32(offset)}}
}

func mask(bits uint32) program { return program{{Code: unix.BPF_ALU | unix.BPF_AND, K: bits}} }

func give(result uint32) program { return program{{Code: unix.BPF_RET, K: result}} }

func fail(errno unix.Errno) program { return give(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// when runs the steps if the loaded value compares so with value. They must be fewer than 256 instructions.
func when(comparison uint16, value uint32, steps ...program) program {
	body := slices.Concat(steps...)
	return append(program{{Code: unix.BPF_JMP | comparison, K: value, Jf: uint8(len(body))}}, body...)
}

// unless runs the steps if the loaded value is not value.
func unless(value uint32, steps ...program) program {
	body := slices.Concat(steps...)
	return append(program{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jt: uint8(len(body))}}, body...)
}

// whenAny gives the result if the loaded value is one of values.
func whenAny(result program, values ...uint32) (p program) {
	for _, value := range values {
		p = append(p, when(unix.BPF_JEQ, value, result)...)
	}
	return p
}

// architecture has the numbers by which seccomp tells a processor's 64-bit calls from its 32-bit ones.
type architecture struct {
	native, narrow uint32
	// narrowSocketCalls are the 32-bit calls that make a socket or name an address.
	narrowSocketCalls []uint32
}

var architectures = map[string]architecture{
	"amd64": {unix.AUDIT_ARCH_X86_64, unix.AUDIT_ARCH_I386, []uint32{102, 345, 359, 360, 362, 369, 370}},
	"arm64": {unix.AUDIT_ARCH_AARCH64, unix.AUDIT_ARCH_ARM, []uint32{281, 283, 288, 290, 296, 374}},
}

// Filter returns the seccomp program for commands under a policy.
func Filter(p Policy) string {
	// These are offsets into seccomp_data. The low half of an argument comes first.
	const number, arch, first, second, destination = 0, 4, 16, 16 + 8, 16 + 4*8
	const firstX32Call = 0x40000000
	a := architectures[runtime.GOARCH]
	allow := give(unix.SECCOMP_RET_ALLOW)
	ask := give(unix.SECCOMP_RET_USER_NOTIF)
	localFamilies := slices.Concat(load(unix.BPF_W, first), whenAny(allow, unix.AF_UNIX, unix.AF_NETLINK, unix.AF_ALG))
	asked := []uint32{unix.SYS_CONNECT, unix.SYS_SENDMSG, unix.SYS_SENDMMSG}
	if p.ChecksAbstract {
		asked = append(asked, unix.SYS_BIND)
	}
	code := slices.Concat(
		// A ring makes and connects sockets with no system call. Its users fall back when the kernel has none.
		load(unix.BPF_W, number), whenAny(fail(unix.ENOSYS), unix.SYS_IO_URING_SETUP),
		load(unix.BPF_W, arch),
		when(unix.BPF_JEQ, a.narrow, load(unix.BPF_W, number), whenAny(fail(unix.EACCES), a.narrowSocketCalls...), allow),
		unless(a.native, fail(unix.ENOSYS)),
		load(unix.BPF_W, number),
		when(unix.BPF_JGE, firstX32Call, fail(unix.ENOSYS)),
		whenAny(ask, asked...),
		// A process that may not be dumped cannot have its addresses read. It is told that its request succeeded.
		when(unix.BPF_JEQ, unix.SYS_PRCTL, load(unix.BPF_W, first), unless(unix.PR_SET_DUMPABLE, allow),
			load(unix.BPF_W, second), unless(0, allow), fail(0)),
		when(unix.BPF_JEQ, unix.SYS_SOCKET, localFamilies, whenAny(ask, unix.AF_INET, unix.AF_INET6), fail(unix.EAFNOSUPPORT)),
		when(unix.BPF_JEQ, unix.SYS_SOCKETPAIR, localFamilies, fail(unix.EOPNOTSUPP)),
		when(unix.BPF_JEQ, unix.SYS_SENDTO, load(unix.BPF_W, destination), unless(0, ask), load(unix.BPF_W, destination+4), unless(0, ask)),
		allow,
	)
	encoded, _ := binary.Append(nil, binary.NativeEndian, code) // instructions have a fixed size
	return string(encoded)
}

// The results of a socket's filter, and the offsets at which it finds more than the packet's payload.
const (
	keepPacket   = 1<<32 - 1
	dropPacket   = 0
	deviceType   = -0x1000 + 28
	ipHeader     = -0x100000
	ipv4HopLimit = ipHeader + 8
	ipv6HopLimit = ipHeader + 7
)

// udpFilter takes only what came over the loopback.
func udpFilter() program { return slices.Concat(loopbackOnly(), give(keepPacket)) }

func loopbackOnly() program {
	return slices.Concat(load(unix.BPF_W, deviceType), unless(unix.ARPHRD_LOOPBACK, give(dropPacket)))
}

// tcpFilter also drops the acceptance of a connection, unless it comes from one of the ports or has the hop limit that
// marks the sandbox's own sockets.
func tcpFilter(ports []int, hopLimit int) program {
	const sourcePort, flags, synAck, ipv4 = 0, 13, 0x12, 0x40
	keep := give(keepPacket)
	code := slices.Concat(loopbackOnly(), load(unix.BPF_B, flags), mask(synAck), unless(synAck, keep), load(unix.BPF_H, sourcePort))
	for _, port := range ports {
		code = append(code, whenAny(keep, uint32(port))...)
	}
	keepIfMarked := slices.Concat(whenAny(keep, uint32(hopLimit)), give(dropPacket))
	return slices.Concat(code, load(unix.BPF_B, ipHeader), mask(0xf0),
		when(unix.BPF_JEQ, ipv4, load(unix.BPF_B, ipv4HopLimit), keepIfMarked),
		load(unix.BPF_B, ipv6HopLimit), keepIfMarked)
}
