package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// TestEachAgentWorksForAnOrdinaryUser is for a suite that runs as root, whose other tests then stand for a container.
func TestEachAgentWorksForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("every other test already runs as an ordinary user")
	}
	agenttest.Path(t)
	need(t, "/usr/bin/pytest", "node")
	// The CLIs may be installed under root's home.
	shared := t.TempDir()
	script := `chmod 755 "$2/.." "$3" && { cp -al "$1/.." "$2/node_modules" 2>/dev/null || cp -an "$1/../." "$2/node_modules"; } && cp "$(command -v node)" "$2/node"`
	if out, err := exec.Command("sh", "-c", script, "sh", os.Getenv("TENON_TEST_AGENTS"), shared, filepath.Dir(binary)).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		d := newDriven(t, cli, cli.Shell("id -u; sed -i 's/a - b/a + b/' cart.py"), mt.Say("Done."))
		d.git("rm", "-q", "cart.go", "cart_test.go", "go.mod")
		d.write("cart.py", "def total(a, b):\n    return a - b\n")
		d.write("test_cart.py", "from cart import total\n\ndef test_total():\n    assert total(2, 3) == 5\n")
		d.commit()
		d.env = append(d.env, "PATH="+filepath.Join(shared, "node_modules", ".bin")+":/usr/bin:/bin:"+shared, "GOCACHE=")
		d.must(exec.Command("chown", "-R", "65534:65534", filepath.Dir(filepath.Dir(d.dir))).Run())

		p := d.command(d.args()...)
		p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		p.start().exits(0).says("succeeded, proven")
		contains(t, resultIn(served{d.server}, 1), "65534")
		d.usageIsTheServers()
	})
}
