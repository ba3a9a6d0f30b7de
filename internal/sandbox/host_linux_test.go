package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

func TestEverythingAsAnOrdinaryUser(t *testing.T) {
	skipIfShort(t, "it runs all the tests again")
	if os.Geteuid() != 0 {
		t.Skip("this is the ordinary user's run")
	}
	t.Parallel()
	h := newHost(t, Off)
	self, _ := os.Executable()
	h.outside("chmod 755 .; cp " + self + " suite; chmod 755 suite")
	// Those two read the source tree, which another user may not be let into.
	suite := exec.Command(h.path("suite"), "-test.skip=TestDocs|TestSeatbeltProfile")
	suite.Dir, suite.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	suite.Env = []string{"PATH=" + os.Getenv("PATH"), "CI=" + os.Getenv("CI")}
	if output, err := suite.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}

// Most kernels in use have a Landlock that knows nothing of sockets, and some have none.
func TestGuaranteesOnOlderKernels(t *testing.T) {
	skipIfShort(t, "it checks every guarantee three more times")
	for kind, abi := range map[string]int{Namespaces: 0, Bubblewrap: 4, Landlock: 3} {
		t.Run(fmt.Sprint(kind, " with ABI ", abi), func(t *testing.T) {
			t.Parallel()
			h := newHost(t, kind)
			h.adjust = func(c *Confiner) { c.landlockABI = min(c.landlockABI, abi) }
			if gaps := strings.Join(h.plan().Gaps(), " "); !strings.Contains(gaps, "Unix sockets") {
				t.Errorf("the gaps are %q", gaps)
			}
			checkGuarantees(t, h)
		})
	}
}

func TestFallsBackWhereUserNamespacesAreDenied(t *testing.T) {
	needProgram(t, "setpriv")
	h := newHost(t, Namespaces)
	h.plan()
	// The limit belongs to the test's own namespace, and ends with it.
	owner := exec.Command("sh", "-ec", `echo 0 > /proc/sys/user/max_user_namespaces
		exec setpriv --bounding-set=-all --inh-caps=-all $HELPER own $TOP/work 'echo $KIND; touch inside $TOP/outside'`)
	owner.Env = append(h.env, "TMPDIR="+h.top)
	owner.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := owner.CombinedOutput()
	if err != nil || !strings.HasPrefix(string(output), Landlock+"\n") || !lookup.Exists(h.path("work/inside")) || lookup.Exists(h.path("outside")) {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestInheritedDescriptorsStayOutside(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		h.plan()
		if got := h.outside(`$HELPER own $TOP/work 'echo leaked >&9; echo ran' 9> outside; cat outside`); !strings.HasSuffix(got, "ran\n") {
			t.Errorf("got %q", got)
		}
	})
}

func TestRootWorksInAnotherUsersCheckout(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can")
	}
	eachLevel(t, func(_ *testing.T, h *host) {
		h.outside("touch work/file; chown -R 1234:1234 work")
		in := h.open()
		in.works(`echo a > file; touch new; chown 1234 new; stat -c %u file new`, "1234\n1234\n")
		if in.confiner.level.isolates {
			in.works(`test ! -w /proc/sys/kernel/core_pattern; test -z "$(find /dev -type b)"`, "")
		}
	})
}

func TestOneSandboxServesManyCommands(t *testing.T) {
	eachLevel(t, func(t *testing.T, h *host) {
		open := h.serve("tcp", "127.0.0.1:0")
		h.settings.AllowPorts = []int{portOf(open)}
		h.write("work/.env", "A=1")
		h.area.Secret = func() []string { return []string{h.path("work/.env")} }
		in := h.open()
		in.works(`sleep 600 > /dev/null & echo $! > pid`, "")
		exit, err := in.Shell.Run(t.Context(), proc.Command{Script: "sleep 600", Timeout: 1e7})
		if err != nil || !exit.TimedOut {
			t.Errorf("got %+v, %v", exit, err)
		}
		in.works(`kill -0 $(cat pid)`, "")
		// The reaper that replaces a dead one is confined and connected as the first was.
		h.outside("rm work/.env")
		in.run(`kill $PPID; sleep 600`)
		in.denied(`touch $TOP/outside`, "--allow-write")
		in.works(`$HELPER dial tcp `+open+`; test ! -e .env`, "greetings")
	})
}

// measure also reports the fastest round, which a busy machine distorts least.
func measure(b *testing.B, round func()) {
	best := time.Hour
	for b.Loop() {
		start := time.Now()
		round()
		best = min(best, time.Since(start))
	}
	b.ReportMetric(best.Seconds()*1000, "best-ms")
}

func BenchmarkPlan(b *testing.B) {
	for _, l := range levels() {
		b.Run(l.kind, func(b *testing.B) {
			h := newHost(b, l.kind)
			measure(b, func() { h.plan() })
		})
	}
}

func BenchmarkTrue(b *testing.B) {
	for _, kind := range []string{Off, Namespaces, Bubblewrap, Landlock} {
		b.Run(kind, func(b *testing.B) {
			in := newHost(b, kind).open()
			in.run("true")
			measure(b, func() { in.Explain(in.run("true")) })
		})
	}
	b.Run("bwrap for each command", func(b *testing.B) {
		needProgram(b, "bwrap")
		measure(b, func() {
			must(b, exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "bash", "-c", "true").Run())
		})
	})
}

func BenchmarkOpenRunClose(b *testing.B) {
	for _, kind := range []string{Off, Namespaces, Bubblewrap, Landlock} {
		b.Run(kind, func(b *testing.B) {
			h := newHost(b, kind)
			h.populate()
			c := h.plan()
			measure(b, func() {
				box, err := c.Open(h.area)
				must(b, err)
				inside{box, b}.run("true")
				must(b, box.Close())
			})
		})
	}
}
