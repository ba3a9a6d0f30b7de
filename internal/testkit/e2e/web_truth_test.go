//go:build unix

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// awaitQuestions starts a run for each task, and returns their ids once each has asked something.
func (a *api) awaitQuestions(tasks ...string) (ids []string) {
	for _, task := range tasks {
		id := a.submit(task)
		a.awaitRun(id, event.Waiting, event.CauseQuestion)
		ids = append(ids, id)
	}
	return ids
}

func TestThePageAcceptsOnlyWhatAPersonMeantToAccept(t *testing.T) {
	c := hireForNotes(t)
	var tasks []string
	for _, id := range []string{"a", "b", "c", "d"} {
		tasks = append(tasks, noteTask(c, id))
		c.cast(c.reviewers, id, func(*mt.Request) mt.Turn {
			return mt.Use("verdict", "verdict", "block", "summary", "It is harmful.", "findings", []map[string]any{{"severity": "P0", "note": "It loses data.", "file": id + ".md", "line": 1}})
		})
	}
	a := c.serving()
	ids := a.awaitQuestions(tasks...)
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/runs/"+ids[0]+"/respond", object("answer", "  ")), `"field":"answer"`)

	a.browse(a.url, "accept.mjs")

	statuses := []event.Status{a.run(ids[0]).Status}
	for _, id := range ids[1:] {
		statuses = append(statuses, a.outcome(id).Status)
	}
	equal(t, "a, b, c and d", statuses, []event.Status{event.Waiting, event.Succeeded, event.Failed, event.Succeeded})
}

func TestThePageSaysWhatIsSoOfARun(t *testing.T) {
	c := hire(t)
	c.cast(c.authors, "fragile", func(r *mt.Request) mt.Turn {
		switch text := r.Text(); {
		case !strings.Contains(text, "Break it."):
			return does(addPackage("fragile", 1))(r)
		case !strings.Contains(fmt.Sprintf("%s", r.Calls()), "return 7"):
			return bash(`printf 'package fragile\n\nfunc Value() int { return 7 }\n' > fragile/fragile.go`)
		case strings.Contains(text, "Give up."):
			return mt.Use("give_up", "reason", "It is broken.")
		}
		return mt.Turn{Text: "Thinking", Fault: &mt.Fault{Kind: mt.Stall}}
	})
	c.cast(c.authors, "skips", func(r *mt.Request) mt.Turn {
		if strings.Contains(r.Text(), "Keep the test.") {
			return mt.Use("give_up", "reason", "I heard the message.")
		}
		return does(`sed -i.bak 's/^\tif Value/\tt.Skip(); if Value/' base/base_test.go; rm base/*.bak`)(r)
	})
	c.cast(c.authors, "notes", does("echo more >> notes.md"))
	a := c.serving()
	fragile, notes := a.submit("fragile: Add it"), a.submit("notes: Add them")
	skips := a.awaitQuestions("skips: Tidy the tests")[0]

	a.browse(a.url, "truth.mjs", fragile, skips, notes)

	contains(t, a.outcome(skips).Reason, "I heard the message.")
}
