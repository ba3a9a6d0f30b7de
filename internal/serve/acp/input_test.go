package acp

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/config"
)

func TestALineThatIsNoJSONIsAnsweredAndTheNextIsRead(t *testing.T) {
	var passed, out bytes.Buffer
	if err := passMessages(strings.NewReader("\ufeff{\"id\":1}\r\n\nhello\n{\"id\":2}"), &passed, &out); err != nil {
		t.Fatal(err)
	}
	if want := "{\"id\":1}\n{\"id\":2}\n"; passed.String() != want {
		t.Errorf("passed %q, want %q", &passed, want)
	}
	if !strings.Contains(out.String(), `"code":-32700`) || !json.Valid(out.Bytes()) {
		t.Errorf("answered %q", &out)
	}
}

func TestTheEditorsServersBecomeSettings(t *testing.T) {
	var given []sdk.McpServer
	if err := json.Unmarshal([]byte(`[
		{"name": "My__Docs", "command": "/bin/docs", "args": ["--stdio"], "env": [{"name": "A", "value": "1"}]},
		{"type": "http", "name": "my docs!", "url": "https://example.com/mcp", "headers": [{"name": "B", "value": "2"}]},
		{"type": "sse", "name": "old", "url": "https://example.com/sse", "headers": []}]`), &given); err != nil {
		t.Fatal(err)
	}
	got, err := readServers(given[:2])
	want := map[string]config.MCPServer{
		"my-docs":   {Command: []string{"/bin/docs", "--stdio"}, Env: map[string]string{"A": "1"}},
		"my-docs-2": {URL: "https://example.com/mcp", Headers: map[string]string{"B": "2"}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, err := readServers(given); err == nil {
		t.Error("a server over SSE was taken")
	}
}

func FuzzReadPrompt(f *testing.F) {
	f.Add(`[{"type":"text","text":"See"},{"type":"resource_link","name":"a","uri":"file:///C:/a%20b#L1"}]`)
	f.Add(`[{"type":"resource","resource":{"uri":"file:","blob":"aGk="}},{"type":"image","mimeType":"image/png","data":""}]`)
	f.Add(`[{"type":"resource","resource":{"uri":"zed://a"}},{"type":"resource"}]`)
	f.Add(`[{"type":"resource"}]`)
	f.Fuzz(func(t *testing.T, prompt string) {
		var blocks []sdk.ContentBlock
		if json.Unmarshal([]byte(prompt), &blocks) != nil {
			return
		}
		if task, err := readPrompt(blocks, "/project"); err == nil && strings.TrimSpace(task.Text) == "" {
			t.Error("an empty task was taken")
		}
	})
}
