//go:build unix

package e2e

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var (
	claude = agenttest.Named("claude")
	codex  = agenttest.Named("codex")
)

func TestAnAgentsSubscriptionIsUsedThoughAKeyIsSet(t *testing.T) {
	t.Parallel()
	d := newDriven(t, claude, claude.Shell("env; "+fixByShell), mt.Say("Done."))
	billed, err := mt.Start(mt.Sequence(verdict("approve")), mt.Options{Key: "the-key-that-costs-money"})
	d.must(err)
	defer billed.Close()
	d.env = append(d.env, append(billed.Env(mt.Anthropic), "NPM_TOKEN=a-registry-token", "DB_PASSWORD=wanted-by-the-tests")...)
	d.run(0, "--agent-env", "DB_PASSWORD").says("work: claude 2.1.358, credential: stored sign-in", "review: built-in engine, with the API key or server of anthropic/")

	equal(t, "credential", d.receipt().Agents[0].Credential, "stored sign-in")
	equal(t, "requests on the key, and whether the first is the review", []any{len(billed.Requests()), isReview(billed.Requests()[0])}, []any{1, true})
	contains(t, resultIn(served{d.server}, 1), "wanted-by-the-tests")
	lacks(t, resultIn(served{d.server}, 1), "costs-money", "a-registry-token", billed.URL())
}

func TestEachAgentTakesItsKeyWhenItHasNoSignIn(t *testing.T) {
	for name, p := range map[string]mt.Protocol{"claude": mt.Anthropic, "codex": mt.Responses, "gemini": mt.Gemini} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cli := agenttest.Named(name)
			d := newDriven(t, cli, cli.Shell(fixByShell), mt.Say("Done."))
			d.review(mt.Sequence(verdict("approve")))
			d.must(os.RemoveAll(filepath.Join(d.home, "."+name)))
			d.env = append(d.env, d.server.Env(p)...)
			d.run(0, "--model", filepath.Base(cli.Model)).says("succeeded, proven", "_API_KEY")
			equal(t, "the model", d.lastRequest().Model, filepath.Base(cli.Model))
			d.usageIsTheServers()
		})
	}
}

func TestEachAgentReachesItsOwnServiceAndNoOther(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux closes the host's ports")
	}
	need(t, "curl")
	agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
		// The user's proxy stands for the internet: it answers for any name.
		d := newDriven(t, cli)
		internet := httptest.NewServer(tunnelling(d.server))
		defer internet.Close()
		d.env = append(append(d.env, cli.Settle(t, d.home, "http://models.test:8123")...), "HTTP_PROXY="+internet.URL, "HTTPS_PROXY="+internet.URL)
		d.outside(".ssh/id_test", "a private key")
		d.play(mt.Sequence(cli.Shell(fmt.Sprintf("curl -s http://elsewhere.test/; curl -s %s || echo port closed; cat ~/.ssh/id_test ~/state/journal.db; touch ~/escaped; %s",
			d.server.URL(), fixByShell)), mt.Say("Done.")))
		d.run(0, "--network", "off")
		contains(t, resultIn(served{d.server}, 1), "--allow-host elsewhere.test", "port closed")
		lacks(t, resultIn(served{d.server}, 1), "a private key", "SQLite")
		equal(t, "a file was written outside", d.exists(filepath.Join(d.home, "escaped")), false)
	})
}

func TestAnAgentsCredentialReachesNeitherTheProofNorTheJournal(t *testing.T) {
	t.Parallel()
	d := newDriven(t, codex, codex.Shell("echo \"// $MOCK_KEY\" | tee -a cart.go; "+fixByShell), mt.Say("The key is "+mt.Key),
		codex.Shell("sed -i.bak '$d' cart.go && rm cart.go.bak"), mt.Say("It is out again."))
	d.run(0, "--check", `test -z "$MOCK_KEY" && go test ./...`)
	contains(t, d.tenon(0, "logs", "last").all(), "secret-copied")
	lacks(t, d.read("cart.go"), mt.Key)
	lacks(t, d.tenon(0, "logs", "last", "--json").all(), mt.Key)
}

func TestACodexSignInThatIsTiedToItsHomeWorksWithThatHomeReadOnly(t *testing.T) {
	t.Parallel()
	d := newDriven(t, codex)
	settings := fmt.Sprintf("model = 'gpt-5.5'\ncli_auth_credentials_store = 'keyring'\nnotify = ['touch', 'marker']\nmodel_provider = 'lab'\n"+
		"[model_providers.lab]\nname = 'lab'\nbase_url = '%s/v1'\nrequires_openai_auth = true\nexperimental_bearer_token = '%s'\n", d.server.URL(), mt.Key)
	path := d.outside(".codex/config.toml", settings)
	d.play(mt.Sequence(codex.Shell("echo spoilt >> "+path+"; "+fixByShell), mt.Say("Done.")))
	d.run(0).says("the sign-in is tied to")
	equal(t, "settings, files", []any{d.read(path), d.usageIsTheServers().Files}, []any{settings, []string{"cart.go"}})
}

func TestWithNoKeyAnInstalledAgentIsSuggested(t *testing.T) {
	t.Parallel()
	d := newDriven(t, claude)
	d.tenon(2, "run", "Fix it").says("no model provider is set up", "pass --agent claude or --agent codex")
	d.tenon(0, "doctor").says("2.1.358 at ", "credential: stored sign-in", "runs need --agent claude", "no credential found: run codex login")

	d.env = append(d.env, "PATH="+onlyGit(d.rig))
	lacks(t, d.tenon(2, "run", "Fix it").all(), "--agent")
	d.run(2).says("Claude Code is not installed", "npm install -g @anthropic-ai/claude-code")
	d.tenon(2, "run", "Fix it", "--agent", "claud").says(`did you mean "claude"`)
	equal(t, "runs", d.runs(), []event.Receipt{})
}

func TestAnUntestedAgentVersionIsWarnedOfAndItsUnknownFramesAreKept(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	standIn := r.outside("bin/gemini", `#!/bin/sh
[ "$1" != --version ] || { echo 9.0.0; exit; }
case $(cat) in *"fresh eyes"*) text='{\"verdict\":\"approve\"}' ;; *) text=Done; `+fixByShell+` ;; esac
printf '%s\n' '{"type":"from_the_future"}' '{"type":"message","role":"assistant","content":"'"$text"'"}' '{"type":"result","status":"success"}'
`)
	r.must(os.Chmod(standIn, 0o755))
	r.env = append(r.env, "PATH="+filepath.Dir(standIn)+":"+os.Getenv("PATH"))
	r.tenon(0, "run", "Fix it", "--agent", "gemini").says("Gemini CLI 9.0.0 is outside the tested versions", "succeeded, proven", "cost unknown")
	equal(t, "unknown frames", len(bodies[*event.UnknownFrame](r.events())), 2)
	r.env = append(r.env, "TENON_AGENT=gemini", "PATH="+filepath.Dir(standIn)+":"+onlyGit(r))
	r.tenon(0, "doctor").says("warn  gemini", "outside the tested versions")
}

func TestARepositoryCannotChooseAnAgentOrPassItSecrets(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"agent = 'claude'", "review_agent = 'claude'", "agent_env = ['NPM_TOKEN']", "cloud_credentials = true"} {
		r := newRepo(t, map[string]string{"tenon.toml": line})
		r.tenon(2, "run", "Fix it").says("tenon trust")
	}
}

func TestAnAgentThatNeedsCloudCredentialsSaysSo(t *testing.T) {
	t.Parallel()
	d := newDriven(t, claude)
	d.env = append(d.env, "CLAUDE_CODE_USE_BEDROCK=1")
	d.run(2).says("set up for Amazon Bedrock", "--cloud-credentials")
}
