//go:build unix

package e2e

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestASearchOfTheRunsKeepsItsFiltersFromPageToPage(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	r.model(finish...)
	r.tenon(0, "run", "First.")
	events := r.events()
	for _, task := range []string{"Größe & <b> 100%", "Other", "GRÖẞE & <b> 100% again", "Größe alone"} {
		r.storeRun(task, events)
	}
	a := r.serving()

	var found []string
	for path := "/v1/runs?limit=1&status=succeeded&since=2020-01-01T00:00:00Z&until=9999-01-01T00:00:00Z&q=gr%C3%B6%C3%9Fe+%26+100%25"; path != ""; {
		page := a.try("GET", path, "")
		for _, receipt := range decoded[[]event.Receipt](a, page.body) {
			found = append(found, receipt.Task)
		}
		path = regexp.MustCompile(`/v1/[^>]*`).FindString(page.header.Get("Link"))
	}

	equal(t, "tasks", found, []string{"GRÖẞE & <b> 100% again", "Größe & <b> 100%"})
	contains(t, a.call(http.StatusBadRequest, "GET", "/v1/runs?since=yesterday", ""), `"field":"since"`)
	contains(t, a.call(http.StatusBadRequest, "GET", "/v1/runs?status=done", ""), "succeeded")
}
