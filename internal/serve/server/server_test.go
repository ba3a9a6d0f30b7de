//go:build unix

package server_test

import (
	"context"
	"encoding/json"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/serve/server"
	"github.com/tenon/tenon/internal/testkit/hosttest"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

const token = "the-token"

// serve starts a server that drains when the test ends, and returns its address.
func serve(t *testing.T, r *hosttest.Rig) string {
	t.Helper()
	s, err := server.New(server.Config{
		Host: r.Host, Dir: r.Dir, Settings: r.NewOptions().Settings, Token: token,
		Blueprints: []*blueprint.Blueprint{blueprint.Builtin("default")}, Log: log.New(t.Output(), "", 0),
	})
	r.Must(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	r.Must(err)
	ctx, drain := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- s.Serve(ctx, listener) }()
	t.Cleanup(func() {
		drain()
		r.Must(<-served)
	})
	return "http://" + listener.Addr().String()
}

// call returns the whole body of the answer. It may be used on any goroutine.
func call(t *testing.T, method, url, body string) []byte {
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return nil
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode/100 != 2 {
		t.Errorf("%s %s: %s %s %v", method, url, response.Status, data, err)
	}
	return data
}

func decode[T any](t *testing.T, data []byte) (value T) {
	if err := json.Unmarshal(data, &value); err != nil {
		t.Error(err)
	}
	return value
}

func TestRunsBeyondThePlacesAndALoopAllEndWhileTheirEventsAreRead(t *testing.T) {
	t.Parallel()
	r := hosttest.New(t, map[string]string{"max_runs": "2"}, hosttest.Adds)
	address := serve(t, r)
	var clients sync.WaitGroup
	for _, name := range []string{"cart", "tax", "till", "vat"} {
		clients.Go(func() {
			id := decode[event.Receipt](t, call(t, "POST", address+"/v1/runs", `{"task": "Add `+name+`."}`)).Run
			call(t, "GET", address+"/v1/runs", "")
			call(t, "GET", address+"/v1/runs/"+id+"/events", "") // the stream lasts until the run ends
			receipt := decode[event.Receipt](t, call(t, "GET", address+"/v1/runs/"+id, ""))
			if receipt.Status != event.Succeeded || receipt.Proof.Verdict != event.Proven {
				t.Errorf("the run for %s %s: %s", name, receipt.Status, receipt.Reason)
			}
		})
	}
	clients.Go(func() {
		id := decode[event.LoopReport](t, call(t, "POST", address+"/v1/loops", `{"backlog": "## fee: Add fee.\npaths: fee/\n"}`)).Loop
		call(t, "GET", address+"/v1/loops/"+id+"/events", "")
		if report := decode[event.LoopReport](t, call(t, "GET", address+"/v1/loops/"+id, "")); report.Status != event.Succeeded {
			t.Errorf("the loop %s: %s", report.Status, report.Reason)
		}
	})
	clients.Wait()
	if branches := r.Git("branch", "--list", "tenon/*"); strings.Count(branches, "tenon/") != 5 {
		t.Errorf("want five branches, and got:\n%s", branches)
	}
}
