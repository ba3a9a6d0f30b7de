//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

// A shop is a project in shell whose tests write TAP, which makes it quick to judge.
const (
	shopCheck = "check = 'sh tests/shop_test.sh'\n"
	shopCode  = "total() { echo $(($1 + $2)); }\n"
	shopBug   = "total() { echo $(($1 - $2)); }\n"
	shopTidy  = "# Adds two prices.\n" + shopCode
)

func shopTest(want int) string {
	return fmt.Sprintf(". ./shop.sh\necho 1..1\nif [ \"$(total 2 3)\" = %d ]; then echo 'ok 1 - total'; else echo 'not ok 1 - total'; exit 1; fi\n", want)
}

func newShop(t *testing.T, more map[string]string) *rig {
	t.Helper()
	files := map[string]string{"tenon.toml": shopCheck, "shop.sh": shopCode, "tests/shop_test.sh": shopTest(5)}
	maps.Copy(files, more)
	return newRepo(t, files)
}

func (r *rig) verified(code int, args ...string) (p event.Proof) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.tenon(code, append([]string{"verify", "--json"}, args...)...).stdout.String()), &p))
	return p
}

func TestVerifyCatchesAWeakenedTestAndProvesTheFix(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	r.write("cart_test.go", strings.Replace(cart["cart_test.go"], "!= 5", "!= -1", 1))
	p := r.verified(1)
	if p.Verdict != event.Suspect || len(p.Findings) != 1 || p.Findings[0].Kind != event.ExpectationChanged {
		t.Fatalf("got %+v", p)
	}
	id := p.Findings[0].ID
	r.tenon(1, "verify", "--accept", "f0,removed").says("suspect", "cart_test.go", "--accept "+id, "no finding f0")
	r.tenon(0, "verify", "--accept", id).says("accepted by the user")
	r.tenon(1, "verify", "--accept", "expectation-changed", "--require", "proven").says("Add a test")

	r.write("cart_test.go", cart["cart_test.go"])
	r.write("cart.go", strings.Replace(cart["cart.go"], "a - b", "a + b", 1))
	done := r.tenon(0, "verify", "--require", "proven")
	if !strings.HasPrefix(done.stdout.String(), "You can trust this change: 1 test fails without it") || done.stderr.String() == "" {
		t.Errorf("want the report on stdout and progress on stderr:\n%s", done.all())
	}
	equal(t, "status", r.git("status", "--porcelain"), " M cart.go\n")
}

func TestVerifyComparesWithTheMergeBase(t *testing.T) {
	t.Parallel()
	r := newShop(t, nil)
	r.tenon(2, "verify").says("identical", "--base HEAD~1")
	equal(t, "report", r.tenon(0, "verify", "--if-changed", "--json").says("Nothing has changed").stdout.String(), "")
	r.git("branch", "topic")
	r.write("later.txt", "")
	r.commit()
	r.git("switch", "-q", "topic")
	r.write("shop.sh", shopBug)
	r.commit()
	id := r.verified(1).Findings[0].ID
	r.tenon(1, "verify", "--accept", id).says("failed", "regression", "1 file changed since main", "cannot be accepted")
	r.tenon(1, "verify", "--base", "main").says("2 files changed since main")
	r.tenon(2, "verify", "--base", "HEAD").says("identical")
}

func TestVerifyReadsSettingsFromTheBase(t *testing.T) {
	t.Parallel()
	r := newShop(t, nil)
	r.write("shop.sh", shopBug)
	for _, settings := range []string{"check = 'true'\naccept = 'harness-changed'\n", "not TOML"} {
		r.write("tenon.toml", settings)
		p := r.verified(1)
		equal(t, "verdict and check", []string{string(p.Verdict), p.Checks[0].Command}, []string{"failed", "sh tests/shop_test.sh"})
	}
	r.must(os.Remove(r.path("tenon.toml")))
	r.tenon(1, "verify").says("regression", "has no effect yet")
}

func TestVerifyWithNothingToRunIsUnverified(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"notes.txt": "Hello"})
	r.tenon(2, "verify").says("not in a git repository")
	r.git("init", "-q")
	r.tenon(1, "verify").says("unverified", "the empty repository", "--check")
}

func TestVerifyRefusesBadUsageBeforeItRunsAnything(t *testing.T) {
	t.Parallel()
	r := newShop(t, nil)
	r.write("shop.sh", shopTidy)
	for flags, want := range map[string]string{
		"--base nowhere": "nowhere", "--base=": "--base is empty", "--format sarf": `"sarif"?`, "--json --format junit": "--output junit=FILE",
		"--output report": "FORMAT=FILE", "--output no/report.md": "no folder no", "--output text=tests": "is a folder",
		"--accept regression": "cannot be accepted", "--accept all": "still-failing", "--model a/b": "unknown flag", "main": "no arguments",
	} {
		equal(t, flags, r.tenon(2, append([]string{"verify"}, strings.Fields(flags)...)...).says(want).stdout.String(), "")
	}
}

func TestVerifyWritesEveryFormatAndKeepsSecretsOutOfAll(t *testing.T) {
	t.Parallel()
	const key, password = "sk-ant-not-a-real-key", "not-a-real-password"
	r := newShop(t, nil)
	r.env = append(r.env, "ANTHROPIC_API_KEY="+key, "GIT_DIR="+r.path(".git"))
	r.write("shop.sh", shopBug)
	check := `. ./shop.sh; echo "key=[$ANTHROPIC_API_KEY] git=[$GIT_DIR] db=$DB_PASSWORD file=$(cat '` + r.outside("key.txt", key) + `')"; [ "$(total 2 3)" = 5 ]`
	args := []string{"verify", "--format", "markdown", "--check", check, "--env-file", r.outside("test.env", "DB_PASSWORD="+password+"\n")}
	starts := map[string]string{"a.txt": "Do not trust this change", "a.json": "{\n  \"verdict\": \"failed\"", "a.xml": "<?xml", "a.sarif": "{\n  \"$schema\""}
	for name := range starts {
		args = append(args, "--output", filepath.Join(r.home, name))
	}
	done := r.tenon(1, append(args, "--output", "markdown="+filepath.Join(r.home, "summary"))...)
	lacks(t, done.all(), key, password)
	equal(t, "printed", done.stdout.String(), r.read(filepath.Join(r.home, "summary")))
	starts["summary"] = "## tenon verify: failed"
	for name, start := range starts {
		text := r.read(filepath.Join(r.home, name))
		contains(t, text, "key=[] git=[] db=[secret] file=[secret]")
		lacks(t, text, key, password)
		if !strings.HasPrefix(text, start) {
			t.Errorf("%s:\n%s", name, text)
		}
	}
}

func TestVerifyStopsAtCtrlC(t *testing.T) {
	t.Parallel()
	r := newShop(t, nil)
	r.write("shop.sh", shopTidy)
	signs := filepath.Dir(r.outside("signs/keep", ""))
	p := r.command("verify", "--allow-write", signs, "--check", "touch '"+signs+"/started'; sleep 600").start()
	r.eventually("the check runs", func() bool { return r.exists(signs + "/started") })
	r.must(p.Process.Signal(os.Interrupt))
	equal(t, "report", p.exits(130).stdout.String(), "")
	equal(t, "the next verdict", r.verified(0).Verdict, event.Clean)
}

func TestATestOfANewModuleInstallsNothing(t *testing.T) {
	t.Parallel()
	need(t, "pytest")
	r := newRepo(t, map[string]string{
		"pyproject.toml":   "[project]\nname = 'shop'\nversion = '1'\n",
		"shop/__init__.py": "",
		"test_shop.py":     "import shop\n\ndef test_name():\n    assert shop.__name__ == 'shop'\n",
	})
	r.write("shop/tax.py", "def tax(price):\n    return price // 5\n")
	r.write("test_tax.py", "from shop.tax import tax\n\ndef test_tax():\n    assert tax(10) == 2\n")
	lacks(t, r.tenon(0, "verify", "--network", "off", "--strength-time", "0").says("proven").all(), "Installing")
}
