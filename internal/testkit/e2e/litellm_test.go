//go:build unix

package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const gatewayKey = "sk-gateway-0123456789"

// gatewayModel is a model that LiteLLM offers, and the service that it believes to be behind it.
type gatewayModel struct {
	name, upstream, basePath string
}

var gatewayModels = []gatewayModel{
	{"claude-opus-5-5", "anthropic/claude-opus-5-5", ""},
	{"gpt-6.1-sol", "openai/gpt-6.1-sol", "/v1"},
	{"gemini-4-argon", "gemini/gemini-4-argon", "/v1beta"},
	{"qwen3-coder", "hosted_vllm/qwen3-coder", "/v1"},
	// A gateway's owner often names a model for its use, which tells tenon nothing.
	{"team-default", "anthropic/claude-opus-5-5", ""},
}

// gatewayRoutes has the path of the base URL for each kind of provider that LiteLLM can be.
var gatewayRoutes = []struct{ kind, basePath string }{{"chat", "/v1"}, {"responses", "/v1"}, {"anthropic", ""}, {"gemini", ""}}

// gateway is LiteLLM's proxy in front of a scripted model. It is slow to start, so tests take turns with one.
type gateway struct {
	address string
	model   atomic.Pointer[mt.Server]
}

func startGateway(t *testing.T) *gateway {
	programs := installedForFull(t, "TENON_TEST_LITELLM")
	g := &gateway{}
	g.model.Store(mt.NewHandler(mt.Sequence(), mt.Options{}))
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.model.Load().ServeHTTP(w, r) }))
	t.Cleanup(upstream.Close)

	var config strings.Builder
	// Without its own retries, the gateway passes every fault on to tenon.
	fmt.Fprintf(&config, "general_settings: {master_key: %s}\nrouter_settings: {num_retries: 0, disable_cooldowns: true}\nmodel_list:\n", gatewayKey)
	for _, m := range gatewayModels {
		fmt.Fprintf(&config, "- {model_name: %s, litellm_params: {model: %s, api_base: %q, api_key: %s}}\n", m.name, m.upstream, upstream.URL+m.basePath, mt.Key)
	}
	path := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(path, []byte(config.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(programs, "litellm"), "--config", path)
	// It would fetch each of these from GitHub.
	for _, table := range []string{"MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES"} {
		cmd.Env = append(cmd.Env, "LITELLM_LOCAL_"+table+"=True")
	}
	g.address = startOutsideServer(t, cmd, "/health/liveliness")
	return g
}

// play puts the author's turns behind the gateway, with a reviewer who approves.
func (g *gateway) play(t *testing.T, turns ...mt.Turn) served {
	author := mt.Sequence(turns...)
	server := mt.NewHandler(func(req *mt.Request) mt.Turn {
		if isReview(req) {
			return verdict("approve")
		}
		return author(req)
	}, mt.Options{AlwaysReason: true})
	g.model.Store(server)
	t.Cleanup(func() {
		server.Close()
		for _, refusal := range server.Refusals() {
			t.Errorf("the model's server refused a request: %+v", refusal)
		}
	})
	return served{server}
}

// eachRoute runs the test for each model on each protocol, in a project that is set up to use the gateway so.
func (g *gateway) eachRoute(t *testing.T, test func(*testing.T, gatewayUser)) {
	for _, route := range gatewayRoutes {
		for _, m := range gatewayModels {
			// LiteLLM's translation from Gemini's protocol gives all calls of one tool the same id, whatever the client sends.
			if route.kind == "gemini" && !strings.HasPrefix(m.upstream, "gemini/") {
				continue
			}
			t.Run(route.kind+"/"+m.name, func(t *testing.T) {
				r := newRepo(t, cart)
				r.env = append(r.env, "GATEWAY_KEY="+gatewayKey, "TENON_MODEL=gateway/"+m.name, "TENON_RETRY_FOR=10s")
				r.configure(fmt.Sprintf("[providers.gateway]\nkind = '%s'\nbase_url = '%s'\napi_key_env = 'GATEWAY_KEY'\n", route.kind, g.address+route.basePath))
				test(t, gatewayUser{r, route.kind, m.name})
			})
		}
	}
}

// gatewayUser is a machine that asks the gateway for one model, in one protocol.
type gatewayUser struct {
	*rig
	kind, model string
}

func TestThroughLiteLLM(t *testing.T) {
	g := startGateway(t)
	t.Run("a task ends proven", func(t *testing.T) { g.eachRoute(t, g.provesATask) })
	t.Run("faults keep their meaning", func(t *testing.T) { g.eachRoute(t, g.passesFaultsOn) })
}

// provesATask has two calls in one reply, a call that fails, and a note from tenon after a proof that failed.
func (g *gateway) provesATask(t *testing.T, r gatewayUser) {
	look := mt.Turn{Text: "I will look first.", Calls: []mt.Call{mt.NewCall("read_file", "path", "cart.go"), mt.NewCall("read_file", "path", "missing.go")}}
	breakBuild := edit("cart.go", "a - b", "a + c")
	server := g.play(t, look, breakBuild, mt.Say("Done."), edit("cart.go", "a + c", "a + b"), mt.Say("Total now adds."))

	r.tenon(0, "run", "Fix Total.")

	receipt := r.receipt()
	equal(t, "proof", receipt.Proof.Verdict, event.Proven)
	equal(t, "review", receipt.Review.Verdict, event.Approve)
	equal(t, "summary", receipt.Summary, "Total now adds.")
	equal(t, "failed requests", bodies[*event.ModelFailed](r.events()), nil)
	equal(t, "usage", receipt.Usage, server.Usage())
	contains(t, resultIn(server, 1), "return a - b", "missing.go")
	contains(t, server.Requests()[3].LastText(), "undefined: c")
	r.lostNothingInSilence(string(server.Requests()[1].Body))
}

// lostNothingInSilence looks in a request, as the model's server got it, for what no server would refuse to do without.
func (r gatewayUser) lostNothingInSilence(request string) {
	if r.kind != "chat" && !strings.HasPrefix(r.model, map[string]string{"anthropic": "claude", "responses": "gpt", "gemini": "gemini"}[r.kind]) {
		return
	}
	switch family, _, _ := strings.Cut(r.model, "-"); family {
	case "claude":
		contains(r, request, `"cache_control"`, `"signature"`)
	case "gemini":
		// LiteLLM puts this in place of a signature that the client did not send back.
		lacks(r, request, base64.StdEncoding.EncodeToString([]byte("skip_thought_signature_validator")))
	}
}

// passesFaultsOn checks that tenon knows each fault in the words that LiteLLM wraps it in.
func (g *gateway) passesFaultsOn(t *testing.T, r gatewayUser) {
	brokenOff := mt.Fail(mt.StreamError)
	brokenOff.Text = "It has one function, which"
	g.play(t, mt.Fail(mt.RateLimited), read("cart.go"), brokenOff, read("go.mod"), mt.Fail(mt.NoCredit), mt.Fail(mt.TooLong), mt.Fail(mt.BadKey))

	r.tenon(3, "ask", "What is in cart.go?").says("no credit")
	r.tenon(1, "resume", "last")

	var faults []event.Fault
	for _, failed := range bodies[*event.ModelFailed](r.events()) {
		faults = append(faults, failed.Fault)
	}
	want := []event.Fault{event.FaultTransient, event.FaultTransient, event.FaultQuota, event.FaultOverflow}
	equal(t, "the first faults", faults[:min(len(faults), len(want))], want)
}
