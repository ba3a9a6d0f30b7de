package e2e

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const ordersTest = `import socket
import unittest

from orders import total


class Orders(unittest.TestCase):
    def test_stored(self):
        try:
            socket.create_connection(("127.0.0.1", %[1]s)).close()
        except OSError as error:
            self.fail(f"cannot connect to 127.0.0.1:%[1]s: {error}")
        self.assertEqual(total(2, 3), 5)
`

var fixOrders = edit("orders.py", "a - b", "a + b")

// newOrders is a Python project whose one test needs a database on the host's loopback, and whose linter is not installed.
func newOrders(t *testing.T) (r *rig, port string) {
	t.Helper()
	need(t, "python3")
	database, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { database.Close() })
	port = portOf(database.Addr())
	return newRepo(t, map[string]string{
		"orders.py": "def total(a, b):\n    return a - b\n", "test_orders.py": fmt.Sprintf(ordersTest, port),
		"tenon.toml": "lint = 'no-such-linter .'\n",
	}), port
}

func TestInitCuresAHiddenDatabaseAndThenAnEnvFile(t *testing.T) {
	t.Parallel()
	r, port := newOrders(t)
	r.write(".gitignore", ".env\n")
	r.write(".env", "ORDERS_TOKEN=dummy-token-123\n")
	r.replace("test_orders.py", "        self.assertEqual", "        __import__('os').environ['ORDERS_TOKEN']\n        self.assertEqual")

	r.tenon(1, "init").says("not run: Orders.test_stored", "--allow-port "+port, "allow_port = ["+port+"]")
	r.tenon(1, "init", "--write").says("Saved in", "run tenon trust", "tenon init again")
	lacks(t, r.tenon(1, "init", "--write").says("count only once you trust it").all(), "Saved in")
	r.tenon(0, "trust")
	lacks(t, r.tenon(1, "init", "--write").says("env_file = '.env'").all(), "dummy-token-123")
	r.tenon(0, "trust")

	r.tenon(0, "init").says("failing: Orders.test_stored", "needs no further settings")
	equal(t, "the file", r.read("tenon.toml"), "env_file = '.env'\nallow_port = ["+port+"]\nlint = 'no-such-linter .'\n")
}

func TestAnUnverifiedRunFailsAtOnceAndItsCureProvesIt(t *testing.T) {
	t.Parallel()
	r, port := newOrders(t)
	server := r.model(fixOrders, mt.Say("Fixed."))

	receipt := r.tenon(1, "run", "Fix the total.").stdout.String()

	cure := "tenon resume " + r.receipt().Run + " --allow-port " + port
	contains(t, receipt, "unverified", "Orders.test_stored", "cannot connect to 127.0.0.1", cure, "--require none", "no-such-linter")
	equal(t, "requests and reviews", []int{len(server.Requests()), len(server.Reviews())}, []int{2, 0})
	r.tenon(2, "resume", "last", "--accept", "not-run").says("cannot be accepted")

	r.tenon(0, strings.Fields(cure)[1:]...)
	equal(t, "verdict", r.receipt().Proof.Verdict, event.Proven)
	equal(t, "requests", len(server.Requests()), 2)
}

func TestRequireNoneLetsItThroughAndEveryoneIsToldWhatDidNotRun(t *testing.T) {
	t.Parallel()
	r, port := newOrders(t)
	server := r.model(fixOrders, mt.Say("Fixed."))
	told := []string{"Orders.test_stored", "cannot connect to 127.0.0.1", "--allow-port " + port, "`no-such-linter .` was left out"}

	p := r.tenon(0, "run", "Fix the total.", "--require", "none")

	contains(t, p.stdout.String(), append(told, "succeeded, unverified")...)
	contains(t, server.Reviews()[0].Text(), told...)
	lacks(t, server.Reviews()[0].Text(), "- id ")
	r.tenon(1, "verify", "--require", "none").says(told...)
	t.Run("the page", func(t *testing.T) {
		viewer := &api{rig: newRig(t, nil), process: p}
		viewer.browse("file://"+r.outside("run.html", r.tenon(0, "show", "last", "--html").stdout.String()), "not_run.mjs", told...)
	})
}

func TestABrokenBaselineIsToldWhileTheModelWorks(t *testing.T) {
	t.Parallel()
	r, port := newOrders(t)
	p := r.command("run", "Fix the total.")
	waiting := bash("true")
	waiting.Until = func() bool { return strings.Contains(p.stderr.String(), "Before any change") }
	server := r.model(fixOrders, waiting, mt.Use("give_up", "reason", "No database."))
	p.Env = r.env

	p.start().exits(1)

	contains(t, p.stderr.String(), "cannot run some of its tests", "--allow-port "+port)
	contains(t, server.Requests()[2].LastText(), "Before any change", "--allow-port "+port, "not your doing")
	equal(t, "times told", strings.Count(server.Requests()[2].Text(), "Before any change"), 1)
}

func TestAnUnverifiedLaneIsMergedOnlyWithItsCureOrRequireNone(t *testing.T) {
	for kind, flag := range map[string]string{"code": "--require none", "refactor": "--allow-port PORT"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, port := newOrders(t)
			c := newCrew(r)
			c.cast(c.authors, "fix", does("sed -i 's/a - b/a + b/' orders.py"))
			c.cast(c.authors, "note", does("echo 'VERSION = 2' >> orders.py"))
			backlog := c.backlog("fix|paths: orders.py|kind: "+kind, "note|paths: orders.py|needs: fix|kind: "+kind)

			c.tenon(1, "loop", "--backlog", backlog, "--merge", "local").says("--allow-port " + port)
			equal(t, "the lane", states(c.board())["fix"], "blocked:proof")
			contains(t, c.git("show", "main:orders.py"), "a - b")

			c.tenon(0, append([]string{"resume", c.board().Loop}, strings.Fields(strings.ReplaceAll(flag, "PORT", port))...)...)
			contains(t, c.git("show", "main:orders.py"), "a + b", "VERSION")
		})
	}
}

func TestATestFileThatNoCheckRunsGoesBackToItsAuthor(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	server := r.model(fixCart, write("test_cart.py", "def test_total():\n    assert False\n"), mt.Say("Done."), bash("rm test_cart.py"), mt.Say("Removed."))

	r.tenon(0, "run", "Fix the total.", "--check", "go test ./...")

	equal(t, "it was sent back", slices.ContainsFunc(server.Requests(), func(req *mt.Request) bool {
		return strings.Contains(req.LastText(), "no check runs its tests")
	}), true)
}
