package wire

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

func TestClassify(t *testing.T) {
	const date = "Date=Fri, 25 Dec 2026 10:00:00 GMT;"
	for _, c := range []struct {
		status        int
		headers, body string
		fault         event.Fault
		wait          time.Duration
		window        int
	}{
		{429, "Retry-After=9;Retry-After-Ms=1500", "", event.FaultTransient, 1500 * time.Millisecond, 0},
		{503, date + "Retry-After=Fri, 25 Dec 2026 10:00:30 GMT", "", event.FaultTransient, 30 * time.Second, 0},
		{429, date + "Retry-After=Fri, 25 Dec 2026 15:00:00 GMT", "", event.FaultQuota, 5 * time.Hour, 0},
		{429, "Retry-After=-3", "", event.FaultTransient, 0, 0},
		{429, "Retry-After=1e99", "", event.FaultQuota, 365 * 24 * time.Hour, 0},
		{429, "", `{"error":{"message":"maximum context length is 9000 tokens per minute"}}`, event.FaultTransient, 0, 0},
		{429, "", `{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}`, event.FaultQuota, 0, 0},
		{429, "", `[{"error":{"details":[{"quotaId":"RequestsPerMinute"},{"retryDelay":"36s"}]}}]`, event.FaultTransient, 36 * time.Second, 0},
		{429, "", `[{"error":{"details":[{"quotaId":"RequestsPerDay"},{"retryDelay":"36s"}]}}]`, event.FaultQuota, 0, 0},
		{402, "", "", event.FaultQuota, 0, 0},
		{402, "Retry-After=5", "", event.FaultTransient, 5 * time.Second, 0},
		{400, "", `{"error":{"message":"Your credit balance is too low"}}`, event.FaultQuota, 0, 0},
		{400, "X-Should-Retry=true", "", event.FaultTransient, 0, 0},
		{500, "X-Should-Retry=false", "", event.FaultRequest, 0, 0},
		{408, "", "", event.FaultTransient, 0, 0},
		{409, "", "", event.FaultTransient, 0, 0},
		{502, "", "<html>Bad gateway</html>", event.FaultTransient, 0, 0},
		{413, "", "limit 1024 KB", event.FaultOverflow, 0, 0},
		{400, "", `{"error":{"code":400,"message":"Provider returned error","metadata":{"raw":"prompt is too long: 210000 tokens \u003e 200000 maximum"}}}`, event.FaultOverflow, 0, 200_000},
		{400, "", `{"error":{"message":"input length and max_tokens exceed context limit: 190000 + 32000 > 200000"}}`, event.FaultOverflow, 0, 200_000},
		{400, "", `{"message":"This model's maximum context length is 32,768 tokens. You requested 40000."}`, event.FaultOverflow, 0, 32_768},
		{400, "", `{"error":{"message":"request (9000 tokens) exceeds the available context size (8192 tokens)"}}`, event.FaultOverflow, 0, 8192},
		{400, "", `{"error":{"message":"the request exceeds the available context size","n_ctx":4096}}`, event.FaultOverflow, 0, 4096},
		{500, "", `{"error":"the prompt is longer than the context length"}`, event.FaultOverflow, 0, 0},
		{400, "", `{"error":"gemma does not support tools"}`, event.FaultModel, 0, 0},
		{404, "", `{"error":{"message":"Item not found. Items are not persisted when store is false"}}`, event.FaultReasoning, 0, 0},
		{0, "", `{"type":"error","error":{"type":"invalid_request_error","message":"No"}}`, event.FaultRequest, 0, 0},
		{0, "", `{"error":"the runner stopped"}`, event.FaultTransient, 0, 0},
	} {
		header := http.Header{}
		for pair := range strings.SplitSeq(c.headers, ";") {
			name, value, _ := strings.Cut(pair, "=")
			header.Set(name, value)
		}
		got := new(Endpoint).Classify("p/m", &Rejection{c.status, header, []byte(c.body)})
		if got.Fault != c.fault || got.RetryAfter != c.wait || got.Window != c.window {
			t.Errorf("%v\ngot %s, wait %s, window %d", c, got.Fault, got.RetryAfter, got.Window)
		}
	}
}

func TestASecretAtTheCutIsStillMasked(t *testing.T) {
	e := &Endpoint{Masker: secret.NewMasker("sk-0123456789")}
	if got := e.quote(strings.Repeat("x", maxQuote-8) + "sk-0123456789 and more"); strings.Contains(got, "sk-") {
		t.Errorf("quote = %s", got)
	}
}

func TestOnlyOutputFeedsTheWatchdog(t *testing.T) {
	for data, survives := range map[string]bool{"word": true, "ping": false} {
		synctest.Test(t, func(t *testing.T) {
			send := func(req *http.Request) (*http.Response, error) {
				r, w := io.Pipe()
				go func() {
					defer w.Close()
					for _, line := range []string{data, data, data, "end"} {
						select {
						case <-req.Context().Done():
							return
						case <-time.After(40 * time.Second):
							_, _ = io.WriteString(w, "data: "+line+"\n\n")
						}
					}
				}()
				return &http.Response{Body: r}, nil
			}
			e := &Endpoint{Idle: time.Minute, HTTP: Client(RoundTripper(send))}
			empty := Conversation{Items: func([]event.Message, bool) any { return nil }}
			_, err := e.Stream(t.Context(), model.Request{}, Exchange{Body: Slot{}, Conversation: empty, Decode: func(d *Draft, data []byte) error {
				d.Whole = string(data) == "end"
				if string(data) == "word" {
					d.Append(event.TextBlock, "word")
				}
				return nil
			}})
			if (err == nil) != survives {
				t.Errorf("a slow stream of %ss ended with %v", data, err)
			}
		})
	}
}

func TestVersion(t *testing.T) {
	for id, want := range map[string]int{
		"claude-opus-5-5": 505, "claude-sonnet-5": 500, "claude-opus-4-20250514": 400, "claude-3-7-sonnet": 307, "claude-opus-4-5@20251101": 405,
		"us.anthropic.claude-opus-4-6-v1:0": 406, "gpt-6.2-sol": 602, "gpt-4o": 400, "gpt-oss-20b": 0, "gpt-35-turbo": 0, "qwen-3": 0,
	} {
		if got := max(Version(id, "claude"), Version(id, "gpt")); got != want {
			t.Errorf("Version(%q) = %d, want %d", id, got, want)
		}
	}
}

func FuzzEncode(f *testing.F) {
	for _, seed := range []string{"a<b>&c", `\u003c`, `\\u003c`, "\xff\ufffd\u2028\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		stored, _ := json.Marshal(text)
		var restored, decoded string
		_ = json.Unmarshal(stored, &restored)
		direct, _ := Encode(text)
		again, _ := Encode(restored)
		raw, _ := Encode(json.RawMessage(stored))
		if err := json.Unmarshal(direct, &decoded); err != nil || decoded != restored || !bytes.Equal(direct, again) || !bytes.Equal(direct, raw) {
			t.Errorf("%q encodes as %s, %s and %s (%v)", text, direct, again, raw, err)
		}
	})
}

func TestInferWindow(t *testing.T) {
	for _, c := range []struct {
		about string
		short Shortfall
		want  int
	}{
		{"tokens cut to fit", Shortfall{Sent: 12_000, Read: 4096, fresh: 12_000, largest: 12_000}, 4096},
		{"whole messages dropped", Shortfall{Sent: 12_000, Read: 3700, fresh: 900, largest: 900}, 4096},
		{"only the new turn counted", Shortfall{Sent: 12_000, Read: 3700, fresh: 3500, largest: 3500}, 0},
		{"space for any dropped message", Shortfall{Sent: 12_000, Read: 3700, fresh: 100, largest: 200}, 0},
		{"nearly all cached", Shortfall{Sent: 12_000, Read: 64, fresh: 10, largest: 9000}, 0},
	} {
		if got := c.short.InferWindow(); got != c.want {
			t.Errorf("%s: window = %d, want %d", c.about, got, c.want)
		}
	}
}

func TestAnErrorPageIsQuotedByItsTitle(t *testing.T) {
	style := "<style>" + strings.Repeat("p{margin:0}", 100) + "</style>"
	for page, want := range map[string]string{
		"\n<!DOCTYPE html><html>" + style + "<TITLE>\n502 &ndash; Bad gateway </TITLE>": `a web page titled "502 – Bad gateway"`,
		"\ufeff<?xml version='1.0'?><!-- x --> <head><title>Denied</title>" + style:     `a web page titled "Denied"`,
		"<html lang=en>" + style:   "a web page",
		"<html>Bad gateway</html>": "<html>Bad gateway</html>",
	} {
		if got := new(Endpoint).quote(page); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
