package provider

import (
	"cmp"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

const (
	claude = "anthropic/claude-opus-5-5"
	gpt    = "openai/gpt-6.2-sol"
	argon  = "gemini/gemini-4-argon"
	served = "local/qwen3-coder"
	pulled = "ollama/qwen3-coder:30b"
	routed = "openrouter/anthropic/claude-opus-5.5"
)

var (
	// protocols has one model for each wire format.
	protocols = []string{claude, gpt, argon, served, pulled}
	// everyRoute adds the other ways to them, and models with rules of their own.
	everyRoute = append([]string{
		routed, "bedrock/global.anthropic.claude-opus-5-5", "vertex/claude-opus-5-5", "vertex/gemini-4-argon", "azure/gpt-6.2-sol",
		"anthropic/claude-haiku-4-5", "anthropic/claude-opus-4-6", "openai/gpt-5.5", "google/gemini-3.8-flash",
		"local/deepseek-reasoner", "local/gpt-5.6-sol", "ollama/gpt-oss:20b",
	}, protocols...)

	tools = []event.ToolSpec{
		{Name: "write_file", Description: "Write a file.", Schema: json.RawMessage(
			`{"type": "object", "properties": {"path": {"type": "string", "description": "a <path> & no more"}, "content": {"type": "string"}}, "additionalProperties": false}`)},
		{Name: "read_file", Description: "Read a file.", Schema: json.RawMessage(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
	}
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

// serviceAccountKey is made once, because that is slow.
var serviceAccountKey = sync.OnceValue(func() string {
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
})

func writeFile(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func listen(t testing.TB, handler http.HandlerFunc) string {
	srv := httptest.NewServer(handler)
	t.Cleanup(srv.Close)
	return srv.URL
}

// googleAccount returns a credentials file whose tokens come from issue.
func googleAccount(t testing.TB, issue http.HandlerFunc) string {
	account, _ := json.Marshal(map[string]string{
		"type": "service_account", "project_id": "shop", "client_email": "tenon@shop.test",
		"private_key": serviceAccountKey(), "token_uri": listen(t, issue),
	})
	return writeFile(t, string(account))
}

// pointAt sets every provider up with made-up credentials and the one address.
func pointAt(t testing.TB, url string) (config.Settings, env) {
	settings := config.Settings{Providers: map[string]config.Provider{"local": {Kind: "chat", BaseURL: url + "/v1", APIKeyEnv: "LOCAL_KEY"}}}
	return settings, env{
		"LOCAL_KEY": modeltest.Key, "OLLAMA_HOST": url,
		"ANTHROPIC_API_KEY": modeltest.Key, "ANTHROPIC_BASE_URL": url,
		"OPENAI_API_KEY": modeltest.Key, "OPENAI_BASE_URL": url + "/v1",
		"GEMINI_API_KEY": modeltest.Key, "GOOGLE_GEMINI_BASE_URL": url,
		"OPENROUTER_API_KEY": modeltest.Key, "OPENROUTER_BASE_URL": url + "/v1",
		"AZURE_OPENAI_API_KEY": modeltest.Key, "AZURE_OPENAI_ENDPOINT": url,
		"AWS_ACCESS_KEY_ID": "AKIDMADEUP", "AWS_SECRET_ACCESS_KEY": "made-up-secret", "ANTHROPIC_BEDROCK_BASE_URL": url,
		"GOOGLE_VERTEX_BASE_URL": url, "GOOGLE_APPLICATION_CREDENTIALS": googleAccount(t, func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, `{"access_token":"issued-token","token_type":"Bearer","expires_in":3600}`)
		}),
	}
}

func start(t testing.TB, opts modeltest.Options, script modeltest.Script) *modeltest.Server {
	t.Helper()
	srv, err := modeltest.Start(script, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(srv.Close)
	return srv
}

func setAt(t testing.TB, url string) *Set {
	settings, vars := pointAt(t, url)
	return New(settings, vars.get)
}

// play returns providers that all lead to a strict server with that script.
func play(t testing.TB, opts modeltest.Options, turns ...modeltest.Turn) (*Set, *modeltest.Server) {
	srv := start(t, opts, modeltest.Sequence(turns...))
	return setAt(t, srv.URL()), srv
}

// canned returns providers whose server sends those events, and a pointer to the last body that it received.
func canned(t testing.TB, events ...string) (*Set, *string) {
	var received string
	return setAt(t, listen(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		received = string(body)
		for _, e := range events {
			if !strings.HasPrefix(r.URL.Path, "/api/") {
				e = ": a comment\r\n\r\ndata: " + e + "\r\n\r"
			}
			_, _ = io.WriteString(w, e+"\n")
		}
	})), &received
}

func ask(name string, text string) model.Request {
	return model.Request{
		Model: name, System: "Be brief.", Tools: tools, MaxOutput: 4096, Window: 65536, CacheKey: "run-1",
		Messages: []event.Message{event.UserText(cmp.Or(text, "Fix the cart."))},
	}
}

// answer extends req with the reply and what a user would send next.
func answer(req model.Request, reply event.Message) model.Request {
	next := event.Message{Role: event.User}
	for i, c := range reply.Calls() {
		result := &event.Result{CallID: c.ID, Tool: c.Name, Text: "if a < b && \xff\u2028 {"}
		if i == 1 {
			result.Text, result.Failed = "", true
		}
		next.Blocks = append(next.Blocks, event.Block{Kind: event.ResultBlock, Result: result})
	}
	if len(next.Blocks) == 0 {
		next = event.UserText("Go on.")
	}
	req.Messages = append(req.Messages[:len(req.Messages):len(req.Messages)], reply, next)
	return req
}

func mustReply(t testing.TB, s *Set, req model.Request) model.Reply {
	t.Helper()
	reply, err := s.Reply(t.Context(), req)
	if err != nil {
		t.Fatalf("%s: %v", req.Model, err)
	}
	return reply
}

// wantFault checks err's kind and that its message holds each of the words.
func wantFault(t testing.TB, err error, want event.Fault, words ...string) model.Error {
	t.Helper()
	var fault *model.Error
	if !errors.As(err, &fault) || fault.Fault != want {
		t.Fatalf("got %#v, want a fault of kind %s", err, want)
	}
	wantWords(t, fault.Message, words...)
	return *fault
}

func wantWords(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if absent, ok := strings.CutPrefix(word, "!"); ok == strings.Contains(text, absent) {
			t.Errorf("%q does not hold for: %s", word, text)
		}
	}
}

func each(t *testing.T, names []string, test func(t *testing.T, name string)) {
	for _, name := range names {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}
