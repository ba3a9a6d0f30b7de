package sandbox

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/config"
)

// python returns a script that runs the program with a few helpers. error(f) is the name of the errno with which f fails.
func python(program string) string {
	return `/usr/bin/python3 - <<'END'
import ctypes, errno, os, signal, struct, time
from socket import *
def error(f):
    try:
        f()
    except OSError as e:
        return errno.errorcode.get(e.errno, "timeout")
    return "none"
` + program + "\nEND"
}

const ownListeners = `
for family, bound, asked in [(AF_INET, "127.0.0.1", "127.0.0.1"), (AF_INET, "0.0.0.0", "0.0.0.0"), (AF_INET, "", "127.0.0.2"),
                             (AF_INET6, "::1", "::1"), (AF_INET6, "::", "127.0.0.1"), (AF_INET6, "::", "::ffff:127.0.0.1")]:
    clients = AF_INET6 if ":" in asked else AF_INET
    server = socket(family)
    server.bind((bound, 0))
    to = (asked, server.getsockname()[1])
    assert error(lambda: socket(clients).connect(to)) == "ECONNREFUSED"
    server.listen()
    client = socket(clients)
    client.settimeout(20)
    client.connect(to)
    client.sendmsg([b"tcp"])
    assert server.accept()[0].recv(9) == b"tcp"
    server, client = socket(family, SOCK_DGRAM), socket(clients, SOCK_DGRAM)
    server.bind((bound, 0))
    server.settimeout(20)
    client.settimeout(20)
    client.sendto(b"udp", (asked, server.getsockname()[1]))
    data, sender = server.recvfrom(9)
    server.sendmsg([data], [], 0, sender)
    assert client.recv(9) == b"udp"
for name in ["relative.sock", os.environ["TMPDIR"] + "/s", "\0own" + os.environ["TOP"]]:
    server, client = socket(AF_UNIX), socket(AF_UNIX)
    server.bind(name)
    server.listen()
    client.connect(name)
    peer = server.accept()[0]
    socket(AF_UNIX).connect(name)
    send_fds(client, [b"x"], [1])
    assert len(recv_fds(peer, 9, 1)[1]) == 1
    assert struct.unpack("3i", peer.getsockopt(SOL_SOCKET, SO_PEERCRED, 12))[0] == os.getpid()
assert not socket().get_inheritable() and getaddrinfo("localhost", 80) and if_nametoindex("lo")
print("all reached")`

const listenersOutside = `
tcp, udp, top = int(os.environ["TCP"]), int(os.environ["UDP"]), os.environ["TOP"]
for family, host in [(AF_INET, "127.0.0.1"), (AF_INET, "0.0.0.0"), (AF_INET6, "::ffff:127.0.0.1")]:
    assert error(lambda: socket(family).connect((host, tcp))) == "ECONNREFUSED"
    assert error(lambda: socket(family).sendto(b"leak", MSG_FASTOPEN, (host, tcp))) != "none"
    s = socket(family, SOCK_DGRAM)
    error(lambda: s.sendto(b"leak", (host, udp)))
    error(lambda: s.sendmsg([b"leak"], [], 0, (host, udp)))
    error(lambda: (s.connect((host, udp)), s.send(b"leak")))
os.symlink(top + "/stream.sock", "link.sock")
for name in [top + "/stream.sock", "../stream.sock", "link.sock", "/proc/self/cwd/link.sock", "\0" + top]:
    assert error(lambda: socket(AF_UNIX).connect(name)) != "none", name
error(lambda: socket(AF_UNIX, SOCK_DGRAM).sendto(b"leak", top + "/datagram.sock"))
assert create_connection(("127.0.0.1", int(os.environ["ALLOWED"])), 20).recv(9) == b"greetings"
print("none reached")`

// eachNetworkLock runs a test under namespaces, and under Landlock alone with and without its own limits on Unix sockets.
func eachNetworkLock(t *testing.T, test func(*testing.T, *host)) {
	needProgram(t, "/usr/bin/python3")
	for name, kind := range map[string]string{Namespaces: Namespaces, Landlock: Landlock, "old": Landlock} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, kind)
			if name == "old" {
				h.adjust = func(c *Confiner) { c.landlockABI = abiRename }
			}
			test(t, h)
		})
	}
}

// collect opens a datagram socket outside. The test fails if anything reaches it.
func (h *host) collect(network, address string) string {
	conn, err := net.ListenPacket(network, address)
	must(h, err)
	h.Cleanup(func() {
		defer conn.Close()
		_ = conn.SetReadDeadline(time.Now().Add(50 * time.Millisecond))
		if n, _, err := conn.ReadFrom(make([]byte, 16)); err == nil {
			h.Errorf("%d bytes reached %s", n, conn.LocalAddr())
		}
	})
	return conn.LocalAddr().String()
}

func TestCommandsReachTheirOwnListeners(t *testing.T) {
	eachNetworkLock(t, func(_ *testing.T, h *host) {
		in := h.open()
		in.works(python(ownListeners), "all reached")
		// One command's server is there for the next.
		in.works(python(`
s = create_server(("127.0.0.1", 0))
open("port", "w").write(str(s.getsockname()[1]))
if os.fork() == 0:
    os.closerange(0, 3)
    s.accept()[0].send(b"later")`), "")
		in.works(`$HELPER dial tcp 127.0.0.1:$(cat port)`, "later")
	})
}

func TestCommandsReachNoListenerOutside(t *testing.T) {
	eachNetworkLock(t, func(_ *testing.T, h *host) {
		allowed := portOf(h.serve("tcp", "127.0.0.1:0"))
		h.settings = config.Sandbox{Network: networkOff, NetworkGiven: true, AllowPorts: []int{allowed}}
		h.serve("unix", h.path("stream.sock"))
		h.serve("unix", "@"+h.top)
		h.collect("unixgram", h.path("datagram.sock"))
		h.env = append(h.env, fmt.Sprint("ALLOWED=", allowed), fmt.Sprint("TCP=", portOf(h.serve("tcp", "127.0.0.1:0"))),
			fmt.Sprint("UDP=", portOf(h.collect("udp", "127.0.0.1:0"))))
		h.open().works(python(listenersOutside), "none reached")
	})
}

func TestOneSandboxDoesNotReachAnothersListener(t *testing.T) {
	h := newHost(t, Landlock)
	h.open().works(python(`
s = create_server(("127.0.0.1", 0))
open("port", "w").write(str(s.getsockname()[1]))
if os.fork() == 0:
    os.closerange(0, 3)
    s.accept()`), "")
	h.open().denied(`$HELPER dial tcp 127.0.0.1:$(cat port)`, "--allow-port")
}

func TestSeccompRefusesOtherWaysToASocket(t *testing.T) {
	newHost(t, Landlock).open().works(python(`
libc = ctypes.CDLL(None, use_errno=True)
io_uring_setup = 425
libc.syscall(io_uring_setup, 1, ctypes.create_string_buffer(120))
print(errno.errorcode[ctypes.get_errno()], error(lambda: socket(AF_VSOCK)), error(lambda: socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP)),
      error(lambda: socket().setsockopt(SOL_SOCKET, SO_BINDTODEVICE, b"")))`), "ENOSYS EAFNOSUPPORT EPROTONOSUPPORT EPERM")
}

// inContainer runs a script in a sandbox that a root with a container's capabilities opens. The container has a network of
// its own, which leads nowhere, with the address 198.51.100.7.
func inContainer(t *testing.T, script string) string {
	if os.Geteuid() != 0 {
		t.Skip("only root can set that up")
	}
	for _, program := range []string{"setpriv", "unshare", "ip"} {
		needProgram(t, program)
	}
	h := newHost(t, Landlock)
	h.plan()
	h.write("work/script.sh", script)
	h.write("container.sh", `ip link add eth0 type veth peer name other; ip address add 198.51.100.7/24 dev eth0
		for device in lo eth0 other; do ip link set $device up; done
		setpriv --bounding-set=-sys_ptrace,-net_admin $HELPER own $TOP/work '. ./script.sh'`)
	return h.outside("unshare --net sh -e container.sh")
}

func TestAServerThatChangesUserStillWorks(t *testing.T) {
	got := inContainer(t, "setpriv --reuid 1234 --regid 1234 --clear-groups "+python(`
s = create_server(("127.0.0.1", 0))
create_connection(s.getsockname(), 20)
print("started as another user")`)+"\n"+python(`
s = create_server(("127.0.0.1", 0))
if os.fork() == 0:
    os.setuid(1234)
    s.accept()[0].sendmsg([b"gave up root, UDP ", error(lambda: socket(AF_INET, SOCK_DGRAM)).encode()])
    os._exit(0)
print(create_connection(s.getsockname(), 20).recv(99).decode())`))
	if want := "started as another user\ngave up root, UDP EACCES\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommandsReachTheirOwnListenersAtTheContainersAddress(t *testing.T) {
	got := inContainer(t, python(`
own = "198.51.100.7"
for bound in ["", own]:
    tcp, udp = create_server((bound, 0)), socket(AF_INET, SOCK_DGRAM)
    create_connection((own, tcp.getsockname()[1]), 20)
    udp.bind((bound, 0))
    udp.settimeout(20)
    socket(AF_INET, SOCK_DGRAM).sendto(b"udp", (own, udp.getsockname()[1]))
    assert udp.recv(9) == b"udp"
print(error(lambda: socket(AF_INET, SOCK_DGRAM).sendto(b"udp", (own, 9))))`))
	if got != "ECONNREFUSED\n" {
		t.Errorf("got %q", got)
	}
}

// ssh-agent, gpg-agent and coding CLIs ask for that.
func TestAProcessThatAsksNotToBeDumpedIsStillJudged(t *testing.T) {
	newHost(t, Landlock).open().works(python(`
set_dumpable, get_dumpable, libc = 4, 3, ctypes.CDLL(None)
assert libc.prctl(set_dumpable, 0, 0, 0, 0) == 0 and libc.prctl(get_dumpable, 0, 0, 0, 0) == 1`+ownListeners), "all reached")
}

func TestARefusedLookupOrConnectionNamesItsCure(t *testing.T) {
	in := newHost(t, Landlock).open()
	for _, output := range []string{
		"dial tcp: lookup db on 127.0.0.11:53: dial udp 127.0.0.11:53: connect: connection refused",
		`psql: error: could not translate host name "db" to address: Temporary failure in name resolution`,
		"httptest: failed to listen on a port: listen tcp6 [::1]:0: socket: permission denied",
	} {
		in.denied("echo '"+output+"'; false", "--network on")
	}
}

func TestANetworkThatCannotBeClosedIsAGapOrARefusal(t *testing.T) {
	c := newHost(t, Landlock).plan()
	const open = "The network and the host's ports are open"
	if gaps := strings.Join(c.Gaps(), " "); strings.Contains(gaps, open) {
		t.Errorf("with seccomp the gaps are %q", gaps)
	}
	c.seccompErr = syscall.ENOSYS
	if gaps := strings.Join(c.Gaps(), " "); !strings.Contains(gaps, open) || c.checkLimits() != nil {
		t.Errorf("for the default, the gaps are %q and the error is %v", gaps, c.checkLimits())
	}
	c.settings.NetworkGiven = true
	if err := c.checkLimits(); !errors.Is(err, ErrUnenforceable) || !strings.Contains(err.Error(), "--network on") {
		t.Errorf("got %v", err)
	}
}

// benchmarkAtEachLevel times a Python program, whose %d stands for the number of rounds.
func benchmarkAtEachLevel(b *testing.B, program string) {
	for _, kind := range []string{Off, Namespaces, Landlock} {
		b.Run(kind, func(b *testing.B) {
			in := newHost(b, kind).open()
			in.run("true")
			b.ResetTimer()
			in.works(python(fmt.Sprintf(program, b.N)), "")
		})
	}
}

func BenchmarkConnect(b *testing.B) {
	benchmarkAtEachLevel(b, `
s = create_server(("127.0.0.1", 0))
for _ in range(%d):
    with socket() as c:
        c.connect(s.getsockname())
        s.accept()[0].close()`)
}

func BenchmarkSendmsg(b *testing.B) {
	benchmarkAtEachLevel(b, `
near, far = socketpair()
for _ in range(%d):
    near.sendmsg([b"x"])
    far.recv(1)`)
}
