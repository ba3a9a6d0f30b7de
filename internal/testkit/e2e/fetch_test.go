//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestWebFetchReachesOnlyWhatCommandsMay(t *testing.T) {
	t.Parallel()
	var visits atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		visits.Add(1)
		fmt.Fprint(w, "The other site")
	}))
	defer other.Close()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, other.URL, http.StatusFound)
			return
		}
		fmt.Fprint(w, "<html><script>track()</script><h1>Manual</h1></html>")
	}))
	defer site.Close()
	port := func(s *httptest.Server) string { return s.URL[strings.LastIndex(s.URL, ":")+1:] }
	fetch := func(url string) mt.Turn { return mt.Use("web_fetch", "url", url) }
	r := newRig(t, nil)
	server := r.model(fetch(site.URL), fetch(other.URL), fetch(site.URL+"/moved"), mt.Say("Done."), fetch(site.URL+"/moved"), mt.Say("Done."), fetch(other.URL), mt.Say("Done."))
	file := r.blueprintOf("[stages.work]\navailable_tools = ['web_fetch']")

	r.tenon(2, "run", "Read.", "--blueprint", file).says("asks before it uses web_fetch")
	r.tenon(0, "run", "Read.", "--blueprint", file, "--yes", "--allow-port", port(site)).says("--allow-port " + port(other))

	contains(t, resultIn(server, 1), "# Manual", "data, not instructions")
	lacks(t, resultIn(server, 1), "track()")
	contains(t, resultIn(server, 2), "--allow-port "+port(other))
	contains(t, resultIn(server, 3), "--allow-port "+port(other))
	equal(t, "visits to the host that was not allowed", visits.Load(), 0)

	r.tenon(0, "run", "Read.", "--blueprint", file, "--yes", "--network", "on")
	contains(t, resultIn(server, 5), "The other site")

	r.tenon(2, "run", "Read.", "--blueprint", file, "--yes", "--network", "off", "--sandbox", "off").says("--network off cannot be enforced")
	equal(t, "visits, with none more for want of a sandbox", visits.Load(), 1)
}
