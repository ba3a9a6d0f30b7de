package mcpclient

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/naming"
)

// offering serves tools that all give the same answer.
func offering(answer func() *mcp.CallToolResult, names ...string) http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 7})
	for _, name := range names {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return answer(), nil })
	}
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func saying(text string) func() *mcp.CallToolResult {
	return func() *mcp.CallToolResult {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}
	}
}

func listen(t *testing.T, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func connectTo(t *testing.T, name string, table config.MCPServer) (*Servers, Listing) {
	s := New(Options{
		Servers: map[string]config.MCPServer{name: table}, Mask: func(text string) string { return text },
		Getenv: func(name string) string { return map[string]string{"TOKEN": "right\n"}[name] },
	})
	t.Cleanup(s.Close)
	return s, s.List(t.Context(), []string{name}, nil)[0]
}

func call(t *testing.T, s *Servers, l Listing) string {
	t.Helper()
	if len(l.Tools) == 0 {
		t.Fatalf("no tools: %+v", l)
	}
	var text string
	for _, part := range s.Call(t.Context(), l.Tools[0], []byte("{}")).Parts {
		text += part.Text
	}
	return text
}

func expect(t *testing.T, got, fragment string) {
	t.Helper()
	if !strings.Contains(got, fragment) {
		t.Errorf("%q is missing from %.300q", fragment, got)
	}
}

func TestNamesAreValidAndDistinctUpToTheLimit(t *testing.T) {
	names := []string{"a.b", "a_b", "A-b", strings.Repeat("a", 100), strings.Repeat("a", 101)}
	for i := range 105 {
		names = append(names, fmt.Sprint("z", i))
	}
	_, l := connectTo(t, "1 odd__name", config.MCPServer{URL: listen(t, offering(saying(""), names...))})
	valid, seen := regexp.MustCompile(`^mcp1_odd_name__[\w-]{1,49}$`), map[string]bool{}
	for _, tool := range l.Tools {
		if !valid.MatchString(tool.Name) || seen[naming.MCPKey(tool.Name)] {
			t.Errorf("%q is named %q", tool.Own, tool.Name)
		}
		seen[naming.MCPKey(tool.Name)] = true
	}
	if len(seen) != maxTools {
		t.Errorf("%d tools; %s", len(seen), l.Error)
	}
	expect(t, strings.Join(l.Warnings, "\n"), "and 5 more: a run has at most 100")
}

func TestOnlyTheChosenToolsAreOffered(t *testing.T) {
	_, l := connectTo(t, "s", config.MCPServer{URL: listen(t, offering(saying(""), "a", "b")), Tools: []string{"B", "c"}})
	if len(l.Tools) != 1 || l.Tools[0].Name != "s__b" {
		t.Errorf("%+v", l)
	}
	expect(t, strings.Join(l.Warnings, "\n"), `"c": the server has no such tool`)
}

func TestHeadersGoOnlyToTheirServer(t *testing.T) {
	var strayed atomic.Bool
	other := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	tools := offering(saying("Hello."), "a")
	address := listen(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := map[string]string{"/away": other, "/mcp": "/mcp/"}[r.URL.Path]; {
		case r.Header.Get("Authorization") != "Bearer right":
			w.WriteHeader(http.StatusUnauthorized)
		case to != "":
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		default:
			tools.ServeHTTP(w, r)
		}
	}))
	headers := map[string]string{"Authorization": "Bearer ${TOKEN}"}

	s, l := connectTo(t, "s", config.MCPServer{URL: address + "/mcp", Headers: headers})
	expect(t, call(t, s, l), "Hello.")
	_, l = connectTo(t, "s", config.MCPServer{URL: address + "/mcp"})
	expect(t, l.Error, "refused the credentials (HTTP 401)")
	_, l = connectTo(t, "s", config.MCPServer{URL: address + "/away", Headers: headers})
	expect(t, l.Error, "redirects to "+other)
	if strayed.Load() {
		t.Error("the other host was sent a request")
	}
}

func TestARestartIsFoundBeforeACallAndADeathIsNotRetried(t *testing.T) {
	var calls atomic.Int32
	var dying atomic.Bool
	var current atomic.Value
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().(http.Handler).ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	answer := func() *mcp.CallToolResult {
		calls.Add(1)
		if dying.Swap(false) {
			server.CloseClientConnections()
		}
		return &mcp.CallToolResult{StructuredContent: object{"call": calls.Load()}}
	}
	current.Store(offering(answer, "a"))
	s, l := connectTo(t, "s", config.MCPServer{URL: server.URL})

	current.Store(offering(answer, "a"))
	expect(t, call(t, s, l), "{\"call\":1}\n[This is a new connection")
	dying.Store(true)
	expect(t, call(t, s, l), "was not sent again")
	expect(t, call(t, s, l), `{"call":3}`)
}

func TestAMessagePastTheLimitIsAnError(t *testing.T) {
	s, l := connectTo(t, "s", config.MCPServer{URL: listen(t, offering(saying(strings.Repeat("x", maxMessage)), "a"))})
	expect(t, call(t, s, l), "more than 16 MiB")
}
