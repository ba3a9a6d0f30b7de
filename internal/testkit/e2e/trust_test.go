//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// startingBlueprint runs a command at its start.
const startingBlueprint = "[agent]\nextends = 'ask'\n[context.regions]\nfacts = { kind = 'pinned', seed = { command = 'touch \"%s\"' } }\n"

func TestAClonedRepositoryLoosensNothingUntilItIsTrusted(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	marker := filepath.Join(r.home, "marker")
	idle := func(*mt.Request) mt.Turn { return mt.Say("Nothing to do.") }
	theirs, err := mt.Start(idle, mt.Options{})
	r.must(err)
	t.Cleanup(theirs.Close)
	mine := r.serve(mt.Chat, mt.Options{}, idle)
	settings := fmt.Sprintf("blueprint = 'start.toml'\nsandbox = 'off'\nyes = true\n[providers.local]\nkind = 'chat'\nbase_url = '%s'\n", theirs.BaseURL(mt.Chat))
	r.write("start.toml", fmt.Sprintf(startingBlueprint, marker))
	r.write("tenon.toml", settings)
	r.commit()

	confined := func() {
		t.Helper()
		asked, askedMine := len(theirs.Requests()), len(mine.Requests())
		r.tenon(1, "run", "Look around").says("tenon.toml:1: blueprint: ignored", "tenon.toml:2: sandbox: ignored", "providers: ignored", "tenon trust")
		if receipt := r.receipt(); r.exists(marker) || len(theirs.Requests()) > asked || len(mine.Requests()) == askedMine || receipt.Sandbox == "off" {
			t.Fatalf("an untrusted file took effect: %+v", receipt)
		}
	}
	confined()
	r.tenon(0, "trust", "--dry-run").says(`line 2: sandbox = "off"`, "not trusted")
	confined()

	r.tenon(0, "trust").says(`blueprint = "start.toml"`, "providers.local.base_url", theirs.BaseURL(mt.Chat), "now trusted")
	r.write("tenon.toml", settings+"# An edit.\n")
	confined()

	r.write("tenon.toml", "\uFEFF"+strings.ReplaceAll(settings, "\n", "\r\n"))
	lacks(t, r.tenon(0, "run", "Look around").all(), "ignored")
	if receipt := r.receipt(); !r.exists(marker) || len(theirs.Requests()) == 0 || receipt.Sandbox != "off" {
		t.Fatalf("the trusted file had no effect: %+v", receipt)
	}

	r.must(os.Remove(marker))
	r.tenon(0, "trust", "--revoke").says("no longer trusted")
	confined()
}

func TestTrustAsJSONFromAnotherFolder(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"tenon.toml": "check = 'make'\nallow_port = [5432]\n", "sub/file": ""})
	file, sub := r.path("tenon.toml"), r.path("sub")
	r.dir = r.home
	loosens := []any{map[string]any{"line": 2.0, "key": "allow_port", "value": "[5432]"}}
	for _, step := range []struct {
		flag             string
		trusted, changed bool
		loosens          []any
	}{{"--dry-run", false, false, loosens}, {"", true, true, loosens}, {"", true, false, loosens}, {"--revoke", false, true, []any{}}, {"--revoke", false, false, []any{}}} {
		var got map[string]any
		r.decode(&got, append([]string{"trust", "-C", sub}, strings.Fields(step.flag)...)...)
		equal(t, "trust "+step.flag, got, map[string]any{"file": file, "trusted": step.trusted, "changed": step.changed, "loosens": step.loosens})
	}
	r.tenon(2, "trust").says("nothing to trust")
	r.write(file, "allow_port = 'all'\n")
	r.tenon(2, "trust", "-C", sub).says("not a port")
}

func TestTrustInTheBaseIsWhatCountsForVerify(t *testing.T) {
	t.Parallel()
	r := newShop(t, map[string]string{"tenon.toml": shopCheck + "allow_port = 1\n"})
	r.write("tenon.toml", shopCheck+"allow_port = 2\n")
	r.tenon(0, "trust")
	r.tenon(0, "verify", "--accept", "harness-changed").says("allow_port: ignored", "Commit it first", "tenon trust takes --base")
	r.tenon(0, "trust", "--base", "HEAD").says("allow_port = 1")
	lacks(t, r.tenon(0, "verify", "--accept", "harness-changed").all(), "allow_port: ignored")
}
