package modeltest

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

var protocols = []Protocol{Anthropic, Responses, Chat, Gemini, Ollama}

// wire is a raw request. Its headers are names and values in turn; an empty value removes one.
type wire struct {
	path, body string
	headers    []string
}

func start(t testing.TB, script Script, opts Options) *Server {
	t.Helper()
	s, err := Start(script, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func always(turn Turn) Script { return func(*Request) Turn { return turn } }

func (w wire) with(headers ...string) wire {
	w.headers = append(headers[:len(headers):len(headers)], w.headers...)
	return w
}

// swap replaces the first old in the body, which must be there.
func (w wire) swap(old, replacement string) wire {
	if !strings.Contains(w.body, old) {
		panic(old + " is not in " + w.body)
	}
	w.body = strings.Replace(w.body, old, replacement, 1)
	return w
}

// plus adds members at the top level of the body.
func (w wire) plus(members string) wire { return w.swap("{", "{"+members+",") }

func (w wire) request(t testing.TB, s *Server) *http.Request {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL()+w.path, strings.NewReader(w.body))
	if err != nil {
		t.Fatal(err)
	}
	for i := len(w.headers) - 2; i >= 0; i -= 2 {
		r.Header.Set(w.headers[i], w.headers[i+1])
	}
	return r
}

type reply struct {
	status int
	header http.Header
	body   string
	err    error // from reading the body
}

func (w wire) post(t testing.TB, s *Server) reply {
	t.Helper()
	return do(t, w.request(t, s))
}

func do(t testing.TB, r *http.Request) reply {
	t.Helper()
	res, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	body, err := io.ReadAll(res.Body)
	return reply{res.StatusCode, res.Header, string(body), err}
}

// accepted posts the request and fails the test unless it is answered.
func (w wire) accepted(t testing.TB, s *Server) reply {
	t.Helper()
	r := w.post(t, s)
	if r.status != http.StatusOK {
		t.Fatalf("status %d: %s\nfor %.600s", r.status, r.body, w.body)
	}
	return r
}

// pick returns the values at a dotted path in each JSON line or event of the reply. Arrays are flattened.
func (r reply) pick(path string) []*node {
	var found []*node
	for line := range strings.Lines(r.body) {
		found = append(found, walk(parse([]byte(strings.TrimPrefix(line, "data: "))), strings.Split(path, "."))...)
	}
	return found
}

func walk(n *node, path []string) []*node {
	var found []*node
	switch {
	case n == nil:
	case n.isArray():
		for i := range n.items {
			found = append(found, walk(&n.items[i], path)...)
		}
	case len(path) == 0:
		found = append(found, n)
	default:
		found = walk(n.get(path[0]), path[1:])
	}
	return found
}

// joined concatenates what pick finds: strings by their value, all else as JSON.
func (r reply) joined(path string) string {
	var out strings.Builder
	for _, n := range r.pick(path) {
		if n.isString() {
			out.WriteString(n.str())
		} else {
			out.WriteString(n.source())
		}
	}
	return out.String()
}

func list(items ...string) string { return "[" + strings.Join(items, ",") + "]" }
func quote(s string) string       { return string(encode(s)) }

func claude(model string, messages ...string) wire {
	return wire{"/v1/messages", `{"model":"` + model + `","max_tokens":4000,"messages":` + list(messages...) + `}`,
		[]string{"X-Api-Key", Key, "Anthropic-Version", "2023-06-01"}}
}

func responses(model string, items ...string) wire {
	return wire{"/v1/responses", `{"model":"` + model + `","store":false,"input":` + list(items...) + `}`, []string{"Authorization", "Bearer " + Key}}
}

func chat(model string, messages ...string) wire {
	return wire{"/v1/chat/completions", `{"model":"` + model + `","messages":` + list(messages...) + `}`, nil}
}

func gemini(model string, contents ...string) wire {
	return wire{"/v1beta/models/" + model + ":streamGenerateContent?alt=sse", `{"contents":` + list(contents...) + `}`, []string{"X-Goog-Api-Key", Key}}
}

func ollama(model string, messages ...string) wire {
	return wire{"/api/chat", `{"model":"` + model + `","messages":` + list(messages...) + `}`, nil}
}

func says(role, text string) string { return `{"role":"` + role + `","content":` + quote(text) + `}` }
func textBlock(text string) string  { return `{"type":"text","text":` + quote(text) + `}` }
func geminiText(text string) string { return parts("user", `{"text":`+quote(text)+`}`) }

func blocks(role string, content ...string) string {
	return `{"role":"` + role + `","content":` + list(content...) + `}`
}

func parts(role string, content ...string) string {
	return `{"role":"` + role + `","parts":` + list(content...) + `}`
}

// ask is a streamed request in which the user says each of the texts.
func ask(p Protocol, texts ...string) wire {
	var messages, contents []string
	for _, text := range texts {
		messages, contents = append(messages, says("user", text)), append(contents, geminiText(text))
	}
	switch p {
	case Anthropic:
		return claude("claude-sonnet-5", messages...).plus(`"stream":true`)
	case Responses:
		return responses("gpt-6.1-sol", messages...).plus(`"stream":true`)
	case Chat:
		return chat("local", messages...).plus(`"stream":true,"stream_options":{"include_usage":true}`)
	case Gemini:
		return gemini("gemini-3.8-flash", contents...)
	}
	return ollama("qwen3", messages...).plus(`"truncate":false`)
}

// unstreamed turns a request from ask into one for a plain JSON answer.
func unstreamed(p Protocol, w wire) wire {
	switch p {
	case Gemini:
		w.path = strings.Replace(w.path, "streamGenerateContent?alt=sse", "generateContent", 1)
		return w
	case Ollama:
		return w.plus(`"stream":false`)
	case Chat:
		w = w.swap(`"stream_options":{"include_usage":true},`, "")
	}
	return w.swap(`"stream":true,`, "")
}

// filler is text of about that many tokens.
func filler(tokens int) string { return strings.Repeat("word", tokens) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func contains(t *testing.T, text, fragment string) {
	t.Helper()
	if !strings.Contains(text, fragment) {
		t.Errorf("%q is not in %.2000s", fragment, text)
	}
}
