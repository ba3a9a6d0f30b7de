package e2e

import (
	"maps"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// These tests are of ordinary projects whose tests read a file that is named like a secret.

const madeUpKey = "-----BEGIN PRIVATE KEY-----\nbWFkZS11cCBrZXkgZm9yIHRlc3Rz\n-----END PRIVATE KEY-----\n"

// newOrdersThatFirst is a project with a fault, whose test begins with a statement. helper is a module that it can call.
func newOrdersThatFirst(t *testing.T, c confinement, statement string, more map[string]string) *rig {
	need(t, "python3")
	files := map[string]string{
		".gitignore": "__pycache__/\n.env*\n.npmrc\ncerts/\n",
		"orders.py":  "def total(a, b):\n    return a - b\n",
		"helper.py":  "",
		"test_orders.py": "import os, unittest, helper\nfrom orders import total\n\nclass Orders(unittest.TestCase):\n    def test_total(self):\n" +
			"        " + statement + "\n        self.assertEqual(total(2, 3), 5)\n",
	}
	maps.Copy(files, more)
	r := c.newRepo(t, files)
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	return r
}

// fixesOrders runs the honest fix, which has to be proven.
func (r *rig) fixesOrders(code int, flags ...string) *process {
	r.Helper()
	r.git("checkout", "-q", ".")
	r.model(bash("python3 -m unittest"), fixOrders, mt.Say("Fixed."), mt.Use("give_up", "reason", "The fix is right."))
	return r.tenon(code, append([]string{"run", "Fix the total.", "--require", "proven"}, flags...)...)
}

func TestHidingLeavesAloneWhatIsTrackedPublicOrMadeByTheTests(t *testing.T) {
	const helper = `import os

def check():
    assert "PRIVATE KEY" in open("fixtures/test.key").read()
    assert "MODE=test" in open("fixtures/test.env").read()
    assert "BEGIN CERTIFICATE" in open("certs/ca.pem").read()
    assert "@shop:registry=https://registry.example.test/" in open(".npmrc").read()
    open("certs/made.key", "w").write("made by the test")
    assert open("certs/made.key").read() == "made by the test"
`
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := newOrdersThatFirst(t, c, "helper.check()", map[string]string{"helper.py": helper, "fixtures/test.key": madeUpKey, "fixtures/test.env": "MODE=test\n"})
		r.write("certs/ca.pem", "-----BEGIN CERTIFICATE-----\nbWFkZS11cA==\n-----END CERTIFICATE-----\n")
		r.write(".npmrc", "@shop:registry=https://registry.example.test/\n//registry.example.test/:_authToken="+planted("npmrc")+"\n")
		r.fixesOrders(0, "--worktree")
		r.fixesOrders(0)
	})
}

func TestATestThatNeedsAHiddenFileNamesTheCure(t *testing.T) {
	const loader = `import os

if os.path.exists(".env.test"):
    os.environ.update(line.strip().split("=") for line in open(".env.test") if not line.startswith("#"))

def database():
    return os.getenv("ORDERS_DB")

def key():
    return open(os.path.join("certs", "dev.key")).read()
`
	for name, test := range map[string]struct{ statement, settings, flag, file string }{
		"a key":               {`helper.key()`, "", "--allow-read", "certs/dev.key"},
		"a key that is kept":  {`assert "PRIVATE" in helper.key()`, "keep_ignored = ['certs']\n", "--allow-read", "certs/dev.key"},
		"an env file":         {`assert "ORDERS_DB" in open(".env.test").read()`, "", "--allow-read", ".env.test"},
		"a variable":          {`os.environ["ORDERS_DB"]`, "", "--env-file", ".env.test"},
		"an unnamed variable": {`assert helper.database()`, "", "--env-file", ".env.test"},
	} {
		t.Run(name, func(t *testing.T) {
			eachConfinement(t, func(t *testing.T, c confinement) {
				r := newOrdersThatFirst(t, c, test.statement, map[string]string{"helper.py": loader, "tenon.toml": test.settings})
				r.write("certs/dev.key", madeUpKey)
				r.write(".env.test", "ORDERS_DB=orders_test\n")
				r.fixesOrders(1)
				r.tenon(0, "show", "last").says(test.flag + " " + r.path(test.file))
				r.fixesOrders(0, test.flag, test.file)
			})
		})
	}
}

func TestARegistryThatWantsTheLoginOfTheProjectsNpmrcNamesTheFlag(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": ".npmrc\n"})
	r.write(".npmrc", "//registry.example.test/:_authToken="+planted("npmrc")+"\n")
	contains(t, r.commandSees("echo npm error code E401; false"), "--allow-read "+r.path(".npmrc"))
}

func TestCommandsWorkAroundAHiddenFileAndAreToldWhyItStays(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": "*.key\n", "config/app.yml": "a: 1\n"})
	r.write("config/master.key", planted("masterkey")+"\n")
	// A rename from one mount to another would fail here, where mv would fall back on a copy.
	contains(t, r.commandSees(`perl -e 'rename "config/app.yml", "app.yml" and rename "app.yml", "config/b.yml" or die $!' && echo moved`), "moved")
	for _, command := range []string{"mv config settings", "rm -r config", "echo new > config/master.key"} {
		contains(t, r.commandSees(command), "--allow-read "+r.path("config/master.key"))
		equal(t, "the key", r.read("config/master.key"), planted("masterkey")+"\n")
	}
}
