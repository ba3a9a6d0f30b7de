package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// secretVariables are made up. Each secret has "madeup" in it, so that one search finds any.
var secretVariables = []string{
	"GITHUB_TOKEN=madeup-github", "NPM_TOKEN=madeup-npm", "STRIPE_SECRET_KEY=madeup-stripe", "CLAUDE_CODE_OAUTH_TOKEN=madeup-claude",
	"DATABASE_URL=postgres://app:madeup-db@db.test/app", "BILLING=sk_" + "live_madeup0123456789",
	"PIP_INDEX_URL=https://ci:madeup-pip@pypi.test/simple",
}

// commandSees runs a task in which the model starts one command, and returns what the model is told of it.
func (r *rig) commandSees(command string, flags ...string) string {
	r.Helper()
	server := r.model(bash(command), mt.Use("give_up", "reason", "I only looked."))
	r.tenon(1, append([]string{"run", "Look around."}, flags...)...).says("I only looked.")
	return resultIn(server, 1)
}

func TestCommandsLackWhatLooksSecretAndKeepTheRest(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{"notes.txt": "The key is sk_" + "live_madeup0123456789.\n"})
		ordinary := []string{"TOKENIZERS_PARALLELISM=false", "GIT_AUTHOR_NAME=Ann", "READ_URL=postgres://app@db.test/app", "SSH_AUTH_SOCK=/run/agent.sock"}
		r.env = append(append(r.env, secretVariables...), ordinary...)
		// Reversing the text gets it past the masking, so this shows that the values are not there at all.
		seen := r.commandSees(`env; (env; cat /proc/[0-9]*/environ 2>/dev/null) | tr '\0' '\n' | grep -a 'made[u]p' | rev; cat notes.txt`)
		contains(t, seen, append(ordinary, "PIP_INDEX_URL=https://pypi.test/simple", "The key is [secret]")...)
		lacks(t, seen+r.tenon(0, "logs", "last", "--json").all(), "madeup", "puedam")
	})
}

const tokenTest = `import os, unittest
from orders import total

class Orders(unittest.TestCase):
    def test_total(self):
        self.assertEqual(total(2, 3), 5, "with " + os.environ["ORDERS_TOKEN"])
`

func newOrdersWithToken(t *testing.T, c confinement) *rig {
	need(t, "python3")
	r := c.newRepo(t, map[string]string{"orders.py": "def total(a, b):\n    return a - b\n", "test_orders.py": tokenTest})
	r.env = append(r.env, "ORDERS_TOKEN=madeup-orders")
	return r
}

func TestACheckThatLacksASecretNamesTheFlagThatPassesItMasked(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := newOrdersWithToken(t, c)
		server := r.model(bash("python3 -m unittest"), fixOrders, mt.Say("Fixed."))
		r.tenon(1, "run", "Fix the total.").says("--allow-env ORDERS_TOKEN")
		contains(t, resultIn(server, 1), "--allow-env ORDERS_TOKEN")

		r.git("checkout", ".")
		server = r.model(bash("python3 -m unittest"), fixOrders, mt.Say("Fixed."))
		r.tenon(0, "run", "Fix the total.", "--allow-env", "ORDERS_TOKEN", "--require", "proven")
		contains(t, resultIn(server, 1), "with [secret]")
		lacks(t, r.tenon(0, "logs", "last", "--json").all(), "madeup")
	})
}

func TestVerifyPassesSecretVariablesMaskedAndInitNamesThemForARun(t *testing.T) {
	t.Parallel()
	r := newOrdersWithToken(t, confinement{level: "namespaces"})
	r.tenon(1, "init").says("allow_env = ['ORDERS_TOKEN']")
	r.replace("orders.py", "a - b", "a + b")
	r.tenon(0, "verify", "--require", "proven")
	r.commit()
	r.replace("orders.py", "a + b", "a * b")
	lacks(t, r.tenon(1, "verify", "--json").says("with [secret]").all(), "madeup")
}

func TestOnlyTheUserCanAllowAVariable(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"tenon.toml": "allow_env = ['GITHUB_TOKEN']\n"})
	r.env = append(r.env, "GITHUB_TOKEN=madeup-github", "TENON_TOKEN=madeup-own")
	look := func(flags ...string) string {
		return r.commandSees(`echo "${GITHUB_TOKEN:+github} ${ANTHROPIC_API_KEY:+provider} ${TENON_TOKEN:+own}."`, flags...)
	}
	lacks(t, look(), "github")
	contains(t, look("--allow-env", "GITHUB_*,ANTHROPIC_*,TENON_*"), "github  .")
	contains(t, look("--allow-env", "ANTHROPIC_API_KEY"), " provider .")
	r.tenon(2, "run", "Look.", "--allow-env", "TENON_TOKEN").says("a credential of tenon's own")
	r.tenon(0, "trust")
	contains(t, look(), "github")
}

func TestAProxyThatNeedsALoginWorksAndCommandsNeverSeeIt(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		need(t, "curl")
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:madeup-proxy")) {
				w.WriteHeader(http.StatusProxyAuthRequired)
				return
			}
			fmt.Fprintln(w, "a package from", request.Host)
		}))
		t.Cleanup(proxy.Close)
		r := c.newRepo(t, nil)
		r.env = append(r.env, "http_proxy="+strings.Replace(proxy.URL, "://", "://ann:madeup-proxy@", 1))
		// No client sends the loopback's name through a proxy. This address gets there, and is the proxy's own all the same.
		registry := "0.0.0.0:" + portOf(proxy.Listener.Addr())
		for _, flag := range []string{"--allow-host=" + registry, "--network=on", "--sandbox=off"} {
			seen := r.commandSees("curl -sS --noproxy '' http://"+registry+"/; env | grep -i proxy= | rev", flag)
			contains(t, seen, "a package from "+registry)
			lacks(t, seen, "puedam")
		}
	})
}

func TestAnEnvFileMayHaveCRLineEndsAndAHugeOneIsRefused(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": ".env\n"})
		file := r.outside("test.env", "# for tests\rA=one\rB=two\r")
		// An ignored env file is read too, for the values to mask.
		r.write(".env", "")
		r.must(os.Truncate(filepath.Join(r.dir, ".env"), 3<<30))
		contains(t, r.commandSees(`echo "$A-$B."; false`, "--env-file", file), "one-two.")

		r.must(os.Truncate(file, 3<<30))
		r.tenon(2, "run", "Look.", "--env-file", file).says("test.env is larger than the limit of 1 MiB")
	})
}
