//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/tenon/tenon/internal/report"
)

// pricedShop has a test that reads build/prices, which is ignored build output.
func pricedShop(t *testing.T) *rig {
	t.Helper()
	r := newShop(t, map[string]string{
		".gitignore": "build/\n", "shop.sh": shopBug,
		"tests/shop_test.sh": "set -e\ncat build/prices >/dev/null\n" + shopTest(5),
	})
	r.write("build/prices", "2 3\n")
	return r
}

func TestInitSaysThatAProjectNeedsNothing(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	before := r.everyByte(".")

	r.tenon(0, "init", "--write").says("failed", "go test ./...", "failing: TestTotal", "needs no further settings")

	equal(t, "the checkout", r.everyByte("."), before)
}

func TestInitAsksForACheckWhereItFindsNoneAndSavesIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"shop.sh": shopCode, "try": shopTest(5)})
	r.tenon(1, "init", "--write").says("No test command was found", `tenon init --check "COMMAND" --write`)
	equal(t, "written", r.exists("tenon.toml"), false)
	r.tenon(1, "init", "--check", "no-such-runner").says("not run", "no-such-runner")
	r.tenon(0, "init", "--check", "echo out of $0; false").says("judged by exit code alone", "| out of")

	r.tenon(0, "init", "--check", "sh try").says("1 passed", "Add --write", "check = 'sh try'")
	lacks(t, r.tenon(0, "init", "--check", "sh try", "--write").says("Saved in").all(), "tenon trust")

	equal(t, "the file", r.read("tenon.toml"), "check = 'sh try'\n")
	r.tenon(0, "init").says("declared", "needs no further settings")
	r.tenon(1, "init", "--check", "sh ./try", "--write").says("line 1 already sets check")
	equal(t, "the file", r.read("tenon.toml"), "check = 'sh try'\n")
}

func TestInitNamesAMissingLinterAndIsStillReady(t *testing.T) {
	t.Parallel()
	r := newShop(t, map[string]string{"tenon.toml": shopCheck + "lint = 'no-such-linter .'\n"})
	var tryout report.Tryout

	r.decode(&tryout, "init")

	equal(t, "ready", tryout.Ready, true)
	equal(t, "outcomes", []string{tryout.Checks[0].Outcome, tryout.Checks[1].Outcome}, []string{"passed", "not run"})
	r.tenon(0, "init").says("lint: no-such-linter", "judges changes without this check")
}

func TestInitAddsToASettingsFileAndRemovesNothing(t *testing.T) {
	t.Parallel()
	const check, table = "check = 'sh tests/shop_test.sh'\r\n", "[tool_permissions]\r\nbash = 'ask'\r\n"
	for name, c := range map[string]struct{ before, after string }{
		"a new key":     {"# Ours.\r\n" + check + table, "keep_ignored = ['build']\r\n# Ours.\r\n" + check + table},
		"a list":        {check + "Keep-Ignored = ['dist'] # Ours.\r\n", check + "Keep-Ignored = ['build', 'dist'] # Ours.\r\n"},
		"a long list":   {check + "keep_ignored = [\r\n  'dist',\r\n]\r\n", check + "keep_ignored = ['build',\r\n  'dist',\r\n]\r\n"},
		"an empty list": {check + "keep_ignored = []\r\n", check + "keep_ignored = ['build']\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := pricedShop(t)
			r.write("tenon.toml", c.before)
			r.must(os.Chmod(r.path("tenon.toml"), 0o600))
			var tryout report.Tryout

			r.must(json.Unmarshal([]byte(r.tenon(1, "init", "--write", "--json").stdout.String()), &tryout))

			equal(t, "the file", r.read("tenon.toml"), c.after)
			equal(t, "written, and needs trust", []any{tryout.Written, tryout.Untrusted}, []any{r.path("tenon.toml"), false})
			info, err := os.Stat(r.path("tenon.toml"))
			r.must(err)
			equal(t, "mode", info.Mode().Perm(), 0o600)
			r.tenon(0, "init").says("failing: total")
		})
	}
}
