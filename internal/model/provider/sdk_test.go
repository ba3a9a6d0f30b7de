package provider

// The makers' SDKs are the reference for tenon's clients. In each comparison tenon has a conversation with the
// strict server, and the SDK then has the same one with a server that repeats those answers byte for byte.
// The two must have sent the same requests, and have read the same replies.

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

// The inputs of the conversation that tenon and each SDK are both given.
const (
	sdkSystem    = "Be brief."
	sdkTask      = "Look at <this> & that."
	sdkImage     = "cG5n" // "png" in base64
	sdkResult    = "package cart"
	sdkFollowUp  = "Go on."
	sdkMaxOutput = 4096
	sdkCacheKey  = "run-1"
)

// sdkTurns are the model's side of it: reasoning with two calls, an answer, and an answer that is cut off.
var sdkTurns = []modeltest.Turn{
	{Reasoning: "Let me see.", Text: twoCalls.Text, Calls: twoCalls.Calls},
	{Text: "Done, and é is \"fine\".\n", Usage: &event.Usage{Input: 11, CacheRead: 2000, CacheWrite: 300, Output: 40}},
	{Text: "There is mo", Stop: event.CutOff},
}

// sdkTool is the tool on offer, with its schema in the form that the SDKs take.
var (
	sdkTool       = tools[1]
	sdkProperties = map[string]any{"path": map[string]any{"type": "string"}}
	sdkSchema     = map[string]any{"type": "object", "properties": sdkProperties}
)

// reading is what a client made of one stream.
type reading struct {
	Text  string
	Calls []readCall
	Stop  event.Stop
	Usage event.Usage
}

type readCall struct {
	ID, Name string
	Args     any
}

// sent is one request as the server received it.
type sent struct {
	Method, Host, URI string
	Header            http.Header
	Body              []byte
}

// recorder is a server that keeps the requests that it gets and the answers that it gives.
type recorder struct {
	url string

	mu       sync.Mutex
	requests []sent
	answers  []*httptest.ResponseRecorder
}

// record starts a recorder whose answers come from next.
func record(t *testing.T, next http.Handler) *recorder {
	rec := &recorder{}
	rec.url = listen(t, func(w http.ResponseWriter, r *http.Request) {
		rec.mu.Lock()
		defer rec.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		rec.requests = append(rec.requests, sent{r.Method, r.Host, r.RequestURI, r.Header.Clone(), body})
		rec.answers = append(rec.answers, answer)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = w.Write(answer.Body.Bytes())
	})
	return rec
}

func (rec *recorder) received() []sent {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	return rec.requests
}

// replay returns a handler that gives the recorded answers again, in order.
func (rec *recorder) replay() http.HandlerFunc {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	answers := rec.answers
	return func(w http.ResponseWriter, _ *http.Request) {
		maps.Copy(w.Header(), answers[0].Header())
		_, _ = w.Write(answers[0].Body.Bytes())
		answers = answers[1:]
	}
}

// comparison is one way of setting tenon up, and the conversation of an SDK that is set up likewise.
type comparison struct {
	model string
	vars  env
	// headers are those in the provider's table.
	headers map[string]string
	// path is added to the server's address where tenon is given it.
	path   string
	server modeltest.Options
	// sdk has the conversation with the server at url.
	sdk func(t *testing.T, url string) []reading
}

// run makes the comparison, and returns the requests of both sides.
func (c comparison) run(t *testing.T) (ours, theirs []sent) {
	strict := record(t, modeltest.NewHandler(modeltest.Sequence(sdkTurns...), c.server))
	settings, vars := pointAt(t, strict.url+c.path)
	maps.Copy(vars, c.vars)
	if c.headers != nil {
		providerName, _, _ := strings.Cut(c.model, "/")
		settings.Providers[providerName] = config.Provider{Headers: c.headers}
	}
	ourReadings := converse(t, New(settings, vars.get), c.model)

	repeater := record(t, strict.replay())
	theirReadings := c.sdk(t, repeater.url)
	if diff := cmp.Diff(theirReadings, ourReadings); diff != "" {
		t.Errorf("the replies differ (-SDK +tenon):\n%s", diff)
	}
	ours = strict.received()
	theirs = repeater.received()
	if diff := cmp.Diff(essentials(t, theirs), essentials(t, ours)); diff != "" {
		t.Errorf("the requests differ (-SDK +tenon):\n%s", diff)
	}
	return ours, theirs
}

// converse has the conversation through tenon's client.
func converse(t *testing.T, s *Set, name string) []reading {
	task := event.UserText(sdkTask)
	task.Blocks = append(task.Blocks, event.Block{Kind: event.ImageBlock, Image: &event.Image{MediaType: "image/png", Data: []byte("png")}})
	req := model.Request{
		Model: name, System: sdkSystem, Tools: []event.ToolSpec{sdkTool}, Messages: []event.Message{task},
		MaxOutput: sdkMaxOutput, Effort: "high", CacheKey: sdkCacheKey,
	}
	var readings []reading
	for range sdkTurns {
		reply := mustReply(t, s, req)
		read := reading{Text: reply.Message.Text(), Stop: reply.Stop, Usage: *reply.Usage}
		next := event.Message{Role: event.User}
		for _, call := range reply.Message.Calls() {
			read.Calls = append(read.Calls, readCall{call.ID, call.Name, decoded(t, call.Args)})
			result := &event.Result{CallID: call.ID, Tool: call.Name, Text: sdkResult}
			next.Blocks = append(next.Blocks, event.Block{Kind: event.ResultBlock, Result: result})
		}
		if len(next.Blocks) == 0 {
			next = event.UserText(sdkFollowUp)
		}
		readings = append(readings, read)
		req.Messages = append(req.Messages, reply.Message, next)
	}
	return readings
}

// essentials returns all of each request but what names the client, and what depends on the time or on the order of keys.
func essentials(t *testing.T, requests []sent) []map[string]any {
	var all []map[string]any
	for _, r := range requests {
		header := r.Header.Clone()
		maps.DeleteFunc(header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
		for _, name := range []string{"User-Agent", "Content-Length", "X-Amz-Date"} {
			header.Del(name)
		}
		if strings.HasPrefix(header.Get("Authorization"), "AWS4-") {
			header.Set("Authorization", "a signature") // see verifySignature
		}
		all = append(all, map[string]any{"method": r.Method, "uri": r.URI, "header": header, "body": decoded(t, r.Body)})
	}
	return all
}

// decoded reads JSON without rounding its numbers.
func decoded(t *testing.T, data []byte) any {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
