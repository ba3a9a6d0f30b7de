//go:build unix

package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
)

// servingNotes is a server whose runs each write a note, and are quick to prove.
func servingNotes(t *testing.T, args ...string) (*crew, *api) {
	c := hireForNotes(t)
	return c, c.serving(append(args, "--check", "true")...)
}

// noteTask gives the model its part, and returns the task.
func noteTask(c *crew, id string) string {
	note(c, id)
	return id + ": Add it"
}

// A test of the server's own holds the description to the routes, so this one leaves none out.
func TestNoRouteAnswersWithoutTheToken(t *testing.T) {
	c, a := servingNotes(t)
	id := a.outcome(a.submit(noteTask(c, "a"))).Run
	doc, err := description()
	a.must(err)
	var open []string
	for _, path := range append(doc.Paths.InMatchingOrder(), "/v1", "/v1/runs/", "/debug/pprof/") {
		for _, method := range []string{"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"} {
			got := a.try(method, strings.ReplaceAll(path, "{id}", id)+"?token="+testToken, `{"task": "b"}`, "Authorization", "")
			if got.code != http.StatusUnauthorized && got.code != http.StatusTooManyRequests {
				open = append(open, method+" "+path)
			}
		}
	}
	equal(t, "the open routes", open, []string{"GET /readyz", "HEAD /readyz", "GET /healthz", "HEAD /healthz"})
	for _, header := range []string{"Bearer", "Bearer " + testToken + "x", "Basic " + testToken, testToken} {
		time.Sleep(100 * time.Millisecond) // refusals have a rate of their own
		a.call(http.StatusUnauthorized, "GET", "/v1/runs", "", "Authorization", header)
	}
	equal(t, "runs", len(decoded[[]event.Receipt](a, a.call(http.StatusOK, "GET", "/v1/runs", "", "Authorization", "bearer "+testToken))), 1)
}

func TestAServerWithNoTokenMakesOne(t *testing.T) {
	c := hireForNotes(t)
	p := c.command("serve", "--addr", "0").start()
	c.eventually("it prints its link", func() bool { return strings.HasSuffix(p.stdout.String(), "\n") })
	url, token, _ := strings.Cut(strings.TrimSpace(p.stdout.String()), "/#token=")
	contains(t, url, "http://127.0.0.1:")
	a := &api{rig: c.rig, process: p, url: url, client: http.DefaultClient}
	a.call(http.StatusUnauthorized, "GET", "/v1/info", "")
	a.call(http.StatusOK, "GET", "/v1/info", "", "Authorization", "Bearer "+token)
	c.tenon(2, "serve", "--addr", strings.TrimPrefix(url, "http://")).says("address already in use", "--addr")
}

func TestAServerRefusesWhatARequestMayNotChoose(t *testing.T) {
	c, a := servingNotes(t, "--max-cost", "2", "--server-name", "tenon.test")
	for body, says := range map[string]string{
		`{"task": "a", "dir": "/"}`:                     `unknown field \"dir\"`,
		`{"task": "a", "yes": true}`:                    `unknown field \"yes\"`,
		`{"task": "a", "sandbox": "off"}`:               "the operator's to set",
		`{"task": "a", "blueprint": "../x.toml"}`:       "not on offer",
		`{"task": "a", "model": "http://127.0.0.1:1/"}`: "provider",
		`{"task": "a", "max_cost_usd": 3}`:              "at most $2.00",
		`{"task": " "}`:                                 "the task is empty",
		`{"task": 1}`:                                   "task cannot be a JSON number",
		`task=a`:                                        "one JSON object",
	} {
		contains(t, a.call(http.StatusBadRequest, "POST", "/v1/runs", body), says)
	}
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/loops", `{"backlog": "README.md"}`), "no task")
	a.call(http.StatusRequestEntityTooLarge, "POST", "/v1/runs", object("task", strings.Repeat("a", 1<<20)))
	a.call(http.StatusMethodNotAllowed, "DELETE", "/v1/runs", "")
	a.call(http.StatusNotFound, "GET", "/v1/runs/..%2Fx", "")
	a.call(http.StatusBadRequest, "GET", "/v1/runs?limit=0", "")
	a.call(http.StatusForbidden, "GET", "/v1/runs", "", "Host", "other.test")
	a.call(http.StatusForbidden, "GET", "/", "", "Host", "other.test")
	a.call(http.StatusForbidden, "POST", "/v1/runs", `{"task": "a"}`, "Origin", "http://127.0.0.1:1")
	a.call(http.StatusForbidden, "POST", "/v1/runs", `{"task": "a"}`, "Origin", "null")
	equal(t, "runs", a.call(http.StatusOK, "GET", "/v1/runs", "", "Host", "tenon.test", "Origin", "https://tenon.test"), "[]\n")
	equal(t, "requests, branches", fmt.Sprint(len(c.server.Requests()), c.git("branch")), "0* main\n")
}

func TestAServerShowsNoRunOfAnotherFolder(t *testing.T) {
	c, a := servingNotes(t)
	other := c.outside("other/README.md", "Other.\n")
	c.tenon(0, "run", "-C", strings.TrimSuffix(other, "README.md"), "--check", "true", noteTask(c, "a"))
	a.call(http.StatusNotFound, "GET", "/v1/runs/"+c.receipt().Run, "")
	equal(t, "runs", a.call(http.StatusOK, "GET", "/v1/runs", ""), "[]\n")
}

func TestAServerLimitsTheRate(t *testing.T) {
	_, a := servingNotes(t, "--max-rate", "1")
	var got answer
	for range 100 {
		if got = a.try("GET", "/v1/info", ""); got.code != http.StatusOK {
			break
		}
	}
	equal(t, "status, Retry-After", fmt.Sprint(got.code, got.header["Retry-After"]), "429 [1]")
	a.call(http.StatusOK, "GET", "/healthz", "")
}

func TestAServerSpeaksTLS(t *testing.T) {
	c := hireForNotes(t)
	donor := httptest.NewTLSServer(nil)
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	c.must(err)
	certFile := c.outside("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	keyFile := c.outside("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	c.tenon(2, "serve", "--addr", "0", "--tls-cert", certFile).says("--tls-key")
	a := c.serving("--tls-cert", certFile, "--tls-key", keyFile)
	a.client = donor.Client()
	contains(t, a.url+a.call(http.StatusOK, "GET", "/v1/info", ""), "https://", `"max_runs":8`)
}
