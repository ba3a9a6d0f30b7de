package modeltest

import (
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// meteredServer has a clock that moves only when told to.
type meteredServer struct {
	*Server
	t       *testing.T
	elapsed atomic.Int64
}

func metered(t *testing.T) *meteredServer {
	m := &meteredServer{t: t}
	m.Server = start(t, always(Say("ok")), Options{Now: func() time.Time { return time.Unix(0, m.elapsed.Load()) }})
	return m
}

func (m *meteredServer) wait(d time.Duration) { m.elapsed.Add(int64(d)) }

func (m *meteredServer) expect(w wire, input, read, write int64) reply {
	m.t.Helper()
	r := w.accepted(m.t, m.Server)
	requests := m.Requests()
	equal(m.t, "usage", requests[len(requests)-1].Usage, event.Usage{Input: input, CacheRead: read, CacheWrite: write, Output: 1})
	return r
}

// userBlock is text that makes a user's block of exactly that many tokens, framing included.
func userBlock(tokens int) string { return filler(tokens - 1) }

func sonnet(content ...string) wire { return claude("claude-sonnet-5", blocks("user", content...)) }

func TestClaudeCachesOnlyAtMarkers(t *testing.T) {
	m, long, short := metered(t), userBlock(2000), userBlock(10)
	m.expect(sonnet(textBlock(long)), 2000, 0, 0)
	m.expect(sonnet(marked(long), textBlock(short)), 10, 0, 2000)
	m.expect(sonnet(textBlock(long), textBlock(short)), 2010, 0, 0)
	r := m.expect(sonnet(textBlock(long), textBlock(short)).plus(marker), 0, 2000, 10)
	equal(t, "counts on the wire", r.joined("usage.input_tokens")+" "+r.joined("usage.cache_read_input_tokens")+" "+r.joined("usage.cache_creation_input_tokens"), "0 2000 10")
	equal(t, "total", m.Usage(), event.Usage{Input: 4020, CacheRead: 2000, CacheWrite: 2010, Output: 4})
}

func TestClaudeNeedsAMinimumPrefix(t *testing.T) {
	for model, minimum := range map[string]int{"claude-opus-5": 512, "claude-sonnet-5": 1024, "claude-opus-4-8": 1024, "claude-opus-4-7": 2048, "claude-haiku-4-5": 4096} {
		m := metered(t)
		m.expect(claude(model, blocks("user", marked(userBlock(minimum-1)))), int64(minimum-1), 0, 0)
		m.expect(claude(model, blocks("user", marked(userBlock(minimum)))), 0, 0, int64(minimum))
	}
}

func TestClaudeLooksBackTwentyBlocks(t *testing.T) {
	m, long := metered(t), userBlock(2000)
	after := func(first string, n int, last string) wire {
		return sonnet(slices.Concat([]string{first}, slices.Repeat([]string{textBlock("word")}, n-1), []string{marked(last)})...)
	}
	m.expect(sonnet(marked(long)), 0, 0, 2000)
	m.expect(after(textBlock(long), 20, "aaaa"), 0, 2000, 40)
	m.expect(after(textBlock(long), 21, "bbbb"), 0, 0, 2042)
	m.expect(after(marked(long), 21, "cccc"), 0, 2000, 42)
}

func TestClaudeEntriesLiveFromTheirLastUse(t *testing.T) {
	m, w := metered(t), sonnet(marked(userBlock(2000)))
	m.expect(w, 0, 0, 2000)
	for range 2 {
		m.wait(4 * time.Minute)
		m.expect(w, 0, 2000, 0)
	}
	m.wait(5 * time.Minute)
	r := m.expect(w.swap(marker, longMarker), 0, 0, 2000)
	equal(t, "long-lived write", r.joined("usage.cache_creation.ephemeral_1h_input_tokens"), "2000")
	m.wait(59 * time.Minute)
	m.expect(w, 0, 2000, 0)
}

func TestAnyEarlierChangeLosesClaudesCache(t *testing.T) {
	const schema = `{"type":"object","title":"t"}`
	w := sonnet(marked(userBlock(2000))).plus(`"system":"Rules.","tools":[{"name":"ls","input_schema":` + schema + `}]`)
	for name, c := range map[string]struct {
		changed wire
		hit     bool
	}{
		"spacing":      {w.swap(schema, `{ "type": "object", "title": "\u0074" }`), true},
		"billing note": {w.swap(`"Rules."`, list(textBlock(billingNote+" 1"), textBlock("Rules."))), true},
		"limit":        {w.swap("4000", "3000"), true},
		"model":        {w.swap("sonnet", "opus"), false},
		"system":       {w.swap("Rules", "Roles"), false},
		"key order":    {w.swap(schema, `{"title":"t","type":"object"}`), false},
		"effort":       {w.plus(`"output_config":{"effort":"low"}`), false},
		"thinking":     {w.plus(`"thinking":{"type":"disabled"}`), false},
	} {
		m := metered(t)
		w.accepted(t, m.Server)
		c.changed.accepted(t, m.Server)
		equal(t, "hit after a change of "+name, m.Usage().CacheRead > 0, c.hit)
	}
}

func TestClaudeNeedsMarkersThroughOpenRouter(t *testing.T) {
	m, long := metered(t), userBlock(2000)
	plain := chat("anthropic/claude-sonnet-5", blocks("user", textBlock(long)))
	m.expect(plain, 2000, 0, 0)
	m.expect(plain, 2000, 0, 0)
	m.expect(plain.swap(textBlock(long), marked(long)), 0, 0, 2000)
	r := m.expect(plain.swap(textBlock(long), marked(long)), 0, 2000, 0)
	equal(t, "prompt_tokens", r.joined("usage.prompt_tokens"), "2000")
}

func TestOpenAICachesUnasked(t *testing.T) {
	m, long, short := metered(t), says("user", userBlock(2000)), says("user", userBlock(10))
	m.expect(responses("gpt-5.6-sol", short), 10, 0, 0)
	m.expect(responses("gpt-5.5", long), 2000, 0, 0)
	m.expect(responses("gpt-5.5", long, short), 90, 1920, 0)
	m.expect(responses("gpt-5.6-sol", long), 0, 0, 2000)
	m.wait(29 * time.Minute)
	m.expect(responses("gpt-5.5", long), 2000, 0, 0)
	r := m.expect(responses("gpt-5.6-sol", long, short), 0, 2000, 10)
	equal(t, "input_tokens", r.joined("usage.input_tokens"), "2010")
	equal(t, "details", r.joined("usage.input_tokens_details"), `{"cache_write_tokens":10,"cached_tokens":2000}`)
	m.expect(responses("gpt-5.6-sol", long).plus(`"prompt_cache_key":"other"`), 0, 0, 2000)
}

func TestGeminiCachesLongPrefixes(t *testing.T) {
	m := metered(t)
	m.expect(ask(Gemini, userBlock(4095)), 4095, 0, 0)
	m.expect(ask(Gemini, userBlock(4095), "word"), 4097, 0, 0)
	r := m.expect(ask(Gemini, userBlock(4095), "word", "more"), 2, 4097, 0)
	equal(t, "promptTokenCount", r.joined("usageMetadata.promptTokenCount"), "4099")
}

func TestOllamaReusesOnlyItsLastPrompt(t *testing.T) {
	m := metered(t)
	m.expect(ask(Ollama, "aaaa"), 2, 0, 0)
	m.expect(ask(Ollama, "aaaa", "bbbb"), 2, 2, 0)
	m.expect(ask(Ollama, "cccc"), 2, 0, 0)
	m.expect(ask(Ollama, "aaaa"), 2, 0, 0)
	m.expect(ask(Ollama, "aaaa").plus(`"options":{"num_ctx":8192}`), 2, 0, 0)
}
