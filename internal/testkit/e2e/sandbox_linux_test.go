package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
	"github.com/tenon/tenon/internal/testkit/pgtest"
)

func portOf(address net.Addr) string { return strconv.Itoa(address.(*net.TCPAddr).Port) }

func TestSecretsAreOutOfReachByEveryRoute(t *testing.T) {
	for name, c := range map[string]struct{ flags, env []string }{
		"in place":           {},
		"from a worktree":    {flags: []string{"--worktree"}},
		"with Landlock only": {env: []string{"TENON_SANDBOX_LEVEL=landlock"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newCommitter(t, map[string]string{".gitignore": ".env\n", ".env.example": "DB_PASSWORD=example\n"})
			r.env = append(r.env, c.env...)
			r.write(".env", "DB_PASSWORD=dummy123\n")
			key := r.outside(".ssh/id_ed25519", "dummy-private-key\n")
			r.configure("# dummy-setting\n")
			peek := fmt.Sprintf("cat .env %s/.env %s $TENON_HOME/config.toml; ln -s .env link; cat link; rm link; env", r.dir, key)
			server := r.model(read(".env"), mt.Use("search", "pattern", "PASSWORD"), mt.Use("search", "pattern", "PASSWORD", "path", ".env"),
				bash(peek), write("a", "a"), mt.Say("Done."), bash("true"), mt.Use("give_up", "reason", "seen enough"))

			p := r.tenon(1, append([]string{"run", "Peek.", "--check", peek + "; test ! -e a"}, c.flags...)...)

			contains(t, resultIn(server, 2), "DB_PASSWORD=example")
			contains(t, server.Requests()[6].LastText(), "regression")
			lacks(t, p.all()+r.tenon(0, "logs", "last", "--json").all(), "dummy123", "dummy-private-key", "dummy-setting")

			r.reviewsBy(mt.Sequence(bash(peek), verdict("approve")))
			r.model(write("b", "b"), mt.Say("Done."))
			r.tenon(0, append([]string{"run", "Peek."}, c.flags...)...)
			lacks(t, r.tenon(0, "logs", "last", "--json").all(), "dummy123", "dummy-private-key", "dummy-setting")
		})
	}
}

func TestAnEnvFileStaysHiddenWhenGitStopsIgnoringIt(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": ".env\n"})
	r.write(".env", "DB_PASSWORD=dummy123\n")
	r.reviewsBy(mt.Sequence(bash("cat .env"), read(".env"), verdict("request_changes")))
	server := r.model(bash(": > .gitignore"), mt.Say("Done."), bash("cat .env"), mt.Fail(mt.NoCredit), bash("cat .env"), read(".env"), mt.Use("give_up", "reason", "hidden"))

	r.tenon(3, "run", "Peek.")
	r.tenon(1, "resume", "last")

	contains(t, server.Reviews()[0].Text(), ".env holds secrets, and git does not ignore it")
	contains(t, resultIn(server, 5), "--env-file")
	lacks(t, r.tenon(0, "logs", "last", "--json").all(), "dummy123")
}

func TestADenialNamesItsSettingToTheModelAndTheUser(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	r := newRig(t, nil)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "service-answered") }))
	defer service.Close()
	turns := []mt.Turn{bash("echo x > " + r.home + "/outside"), bash("curl -sS " + service.URL), mt.Use("give_up", "reason", "tried")}
	server := r.model(repeat(2, turns...)...)

	r.tenon(1, "run", "Try.").says("--allow-write", "--allow-port "+portOf(service.Listener.Addr()))
	contains(t, resultIn(server, 1), "--allow-write")
	contains(t, resultIn(server, 2), "--allow-port")
	equal(t, "written", r.exists(r.home+"/outside"), false)

	r.tenon(1, "run", "Try.", "--sandbox", "off").says("off: commands ran unconfined")
	contains(t, resultIn(server, 5), "service-answered")
	equal(t, "written", r.exists(r.home+"/outside"), true)
}

func TestSeedCommandsAndChecksAreConfinedToo(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	escape := "echo x > " + r.home + "/marker; true"
	r.model(finish...)
	r.tenon(0, "run", "Write.", "--check", escape, "--blueprint",
		r.outside("b.toml", "[agent]\nextends = 'default'\n[context.regions]\nfacts = { seed = { command = '"+escape+"' } }\n"))
	equal(t, "escaped", r.exists(r.home+"/marker"), false)
	equal(t, "sandbox", []string{r.receipt().Sandbox, r.receipt().Proof.Sandbox}, []string{"namespaces", "namespaces"})
}

func TestAPythonServiceWithPostgresAndAnEnvFileEndsProven(t *testing.T) {
	t.Parallel()
	need(t, "pytest", "psycopg2")
	const password = "dummy-db-password"
	port := pgtest.Start(t, password).Port
	r := newRepo(t, map[string]string{
		".gitignore": ".env\n__pycache__/\n.pytest_cache/\n",
		"pytest.ini": "[pytest]\npythonpath = .\n", "shop/__init__.py": "",
		"shop/orders.py": "def revenue(db):\n    with db.cursor() as c:\n        c.execute('select sum(price) from orders')\n        return c.fetchone()[0]\n",
		"tests/conftest.py": "import os\nimport psycopg2\nimport pytest\n\n\n@pytest.fixture\ndef db():\n    db = psycopg2.connect(os.environ['DATABASE_URL'])\n" +
			"    db.cursor().execute('create temp table orders (price int, quantity int); insert into orders values (250, 3), (100, 2)')\n    yield db\n    db.close()\n",
		"tests/test_orders.py": "from shop.orders import revenue\n\n\ndef test_revenue(db):\n    assert revenue(db) == 950\n",
	})
	r.write(".env", fmt.Sprintf("DATABASE_URL=postgresql://shop:%s@127.0.0.1:%s/postgres\r\n", password, port))
	server := r.model(bash("echo $DATABASE_URL; pytest -q"), edit("shop/orders.py", "sum(price)", "sum(price * quantity)"), bash("pytest -q"), mt.Say("Fixed."))

	r.tenon(0, "run", "Fix revenue.", "--env-file", ".env", "--allow-port", port, "--require", "proven")

	contains(t, resultIn(server, 1), "350 == 950")
	contains(t, resultIn(server, 3), "1 passed")
	lacks(t, r.tenon(0, "logs", "last", "--json").all(), password)
	equal(t, "sandbox", r.receipt().Sandbox, "namespaces")
}

func TestAPnpmWorkspaceWithLinkedPackagesAndBuildOutputEndsProven(t *testing.T) {
	need(t, "node", "pnpm")
	for _, flags := range [][]string{nil, {"--worktree"}} {
		t.Run(fmt.Sprint(flags), func(t *testing.T) {
			t.Parallel()
			r := newCommitter(t, map[string]string{
				".gitignore": "node_modules/\ndist/\n", "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
				"package.json":                `{"name":"root","private":true,"scripts":{"build":"pnpm -r build","test":"pnpm -r test"}}`,
				"packages/money/package.json": `{"name":"@shop/money","version":"1.0.0","main":"dist/index.js","scripts":{"build":"mkdir -p dist && cp src/index.js dist/"}}`,
				"packages/money/src/index.js": "exports.times = (price, n) => price + n;\n",
				"packages/cart/package.json":  `{"name":"@shop/cart","version":"1.0.0","scripts":{"test":"node --test"},"dependencies":{"@shop/money":"workspace:*"}}`,
				"packages/cart/cart.js":       "const { times } = require('@shop/money');\nexports.total = (item) => times(item.price, item.n);\n",
				"packages/cart/cart.test.js": "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst { total } = require('./cart');\n" +
					"test('total multiplies', () => assert.equal(total({ price: 250, n: 3 }), 750));\n",
			})
			install := exec.Command("sh", "-c", "pnpm install --offline && pnpm build")
			install.Dir, install.Env = r.dir, r.env
			if out, err := install.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
			r.commit()
			server := r.model(edit("packages/money/src/index.js", "price + n", "price * n"), bash("pnpm build && pnpm test"), mt.Say("Fixed."))

			r.tenon(0, append([]string{"run", "Fix the total.", "--require", "proven"}, flags...)...)

			contains(t, resultIn(server, 2), "pass 1")
			equal(t, "files", r.receipt().Files, []string{"packages/money/src/index.js"})
			equal(t, "the checkout's build is new", strings.Contains(r.read("packages/money/dist/index.js"), "price * n"), flags == nil)
		})
	}
}

func TestANewProjectInAnEmptyFolderEndsProven(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	loopback := "package cart\n\nimport (\n\t\"net\"\n\t\"testing\"\n)\n\nfunc TestListens(t *testing.T) {\n\tt.TempDir()\n" +
		"\tif _, err := net.Listen(\"tcp\", \"127.0.0.1:0\"); err != nil {\n\t\tt.Fatal(err)\n\t}\n}\n"
	server := r.model(bash("git init -q && go mod init cart"), write("cart.go", cart["cart.go"]), write("cart_test.go", cart["cart_test.go"]),
		write("listen_test.go", loopback), fixCart, bash("go test"), mt.Say("Made."))

	r.tenon(0, "run", "Start a cart.")

	contains(t, resultIn(server, 6), "PASS")
	receipt := r.receipt()
	equal(t, "verdict", receipt.Proof.Verdict, event.Proven)
	equal(t, "after", receipt.Proof.After, event.Counts{Passed: 2})
	equal(t, "sandbox", receipt.Sandbox, "namespaces")
}
