//go:build unix

package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/tenon/tenon/event"
)

const testToken = "token-of-the-tests"

// api is a running tenon serve, and a client of it.
type api struct {
	*rig
	process *process
	url     string
	client  *http.Client
}

// serving starts a server on a free port. The rig's model must be set up first.
func (r *rig) serving(args ...string) *api {
	r.Helper()
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	a := &api{rig: r, client: &http.Client{Transport: &http.Transport{}}, process: r.command(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)}
	a.process.Env = append([]string{"TENON_TOKEN=" + testToken}, r.env...)
	a.process.startFor(max(10*patience, r.serverLife))
	r.eventually("the server prints its link", func() bool { return strings.HasSuffix(a.process.stdout.String(), "\n") })
	a.url = strings.TrimSuffix(a.process.stdout.String(), "/\n")
	r.eventually("the server is ready", func() bool {
		return !strings.HasPrefix(a.url, "http:") || a.try("GET", "/readyz", "").code == http.StatusOK
	})
	return a
}

type answer struct {
	code   int
	header http.Header
	body   string
}

// request carries the token. The headers are names and values in turn.
func (a *api) request(method, path, body string, headers ...string) *http.Request {
	request, err := http.NewRequestWithContext(a.Context(), method, a.url+path, strings.NewReader(body))
	a.must(err)
	request.Header.Set("Authorization", "Bearer "+testToken)
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
		if headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	return request
}

// try gives the code 0 when there is no answer.
func (a *api) try(method, path, body string, headers ...string) answer {
	response, err := a.client.Do(a.request(method, path, body, headers...))
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil {
		a.holdToDescription(response, text)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

var description = sync.OnceValues(func() (*openapi3.T, error) {
	return openapi3.NewLoader().LoadFromFile("../../serve/server/openapi.json")
})

var describedRoutes = sync.OnceValues(func() (routers.Router, error) {
	doc, err := description()
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(doc)
})

// holdToDescription fails the test if a JSON answer is not what openapi.json says of its route.
func (a *api) holdToDescription(response *http.Response, body []byte) {
	router, err := describedRoutes()
	a.must(err)
	route, params, err := router.FindRoute(response.Request)
	if err != nil || response.Header.Get("Content-Type") != "application/json" {
		return
	}
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: response.Request, PathParams: params, Route: route},
		Status:                 response.StatusCode, Header: response.Header, Options: &openapi3filter.Options{IncludeResponseStatus: true},
	}
	if _, listed := route.Operation.Responses.Map()[fmt.Sprint(response.StatusCode)]; response.StatusCode < 400 && !listed {
		a.Errorf("openapi.json has no status %d for %s %s", response.StatusCode, route.Method, route.Path)
	}
	if err := openapi3filter.ValidateResponse(a.Context(), input.SetBodyBytes(body)); err != nil {
		a.Errorf("%s %s does not answer as openapi.json says: %.600v", route.Method, route.Path, err)
	}
}

// call checks the status, and returns the body.
func (a *api) call(code int, method, path, body string, headers ...string) string {
	a.Helper()
	got := a.try(method, path, body, headers...)
	if got.code != code {
		a.Fatalf("%s %s: %d, want %d\n%s\n%s", method, path, got.code, code, got.body, tailOf(a.process.all()))
	}
	return got.body
}

func decoded[T any](a *api, text string) (value T) {
	a.Helper()
	a.must(json.Unmarshal([]byte(text), &value))
	return value
}

func object(pairs ...any) string {
	fields := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	text, _ := json.Marshal(fields)
	return string(text)
}

// submit starts a run and returns its id.
func (a *api) submit(task string, more ...any) string {
	a.Helper()
	return decoded[event.Receipt](a, a.call(http.StatusAccepted, "POST", "/v1/runs", object(append(more, "task", task)...))).Run
}

func (a *api) run(id string) event.Receipt {
	a.Helper()
	return decoded[event.Receipt](a, a.call(http.StatusOK, "GET", "/v1/runs/"+id, ""))
}

// follow reads a stream from after an event until it closes or breaks, or until enough says so.
func (a *api) follow(path string, after int64, enough func(event.Event) bool) (events []event.Event) {
	response, err := a.client.Do(a.request("GET", path+"/events", "", "Last-Event-ID", fmt.Sprint(after)))
	if err != nil {
		return nil
	}
	defer response.Body.Close()
	for lines, id := bufio.NewReader(response.Body), ""; ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return events
		}
		switch field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": "); field {
		case "id":
			id = value
		case "data":
			var e event.Event
			if err := json.Unmarshal([]byte(value), &e); err != nil || fmt.Sprint(e.Seq) != id {
				a.Errorf("event %s is %s: %v", id, value, err)
			}
			events = append(events, e)
			if enough != nil && enough(e) {
				return events
			}
		}
	}
}

// outcome waits for a run's end.
func (a *api) outcome(id string) event.Receipt {
	a.Helper()
	a.follow("/v1/runs/"+id, 0, nil)
	return a.run(id)
}

func (a *api) awaitRun(id string, status event.Status, cause event.Cause) (receipt event.Receipt) {
	a.Helper()
	a.eventually(fmt.Sprint("run ", id, " is ", status, " ", cause), func() bool {
		time.Sleep(20 * time.Millisecond) // the server limits the rate
		receipt = a.run(id)
		return receipt.Status == status && receipt.Cause == cause
	})
	return receipt
}

func (a *api) signal(s os.Signal) { a.must(a.process.Process.Signal(s)) }

func (a *api) kill() {
	a.signal(os.Kill)
	_ = a.process.Wait()
}
