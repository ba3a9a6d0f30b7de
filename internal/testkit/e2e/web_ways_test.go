//go:build unix

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// constantsOf reads the values of a type's constants from the source of package event, so that a new one is tested at once.
func constantsOf[T ~string](r *rig, typeName string) (values []T) {
	r.Helper()
	files, err := filepath.Glob("../../../event/*.go")
	r.must(err)
	declaration := regexp.MustCompile(`(?m)^\s*\w+ +` + typeName + ` = "(.+)"`)
	for _, file := range files {
		source, err := os.ReadFile(file)
		r.must(err)
		for _, found := range declaration.FindAllSubmatch(source, -1) {
			values = append(values, T(found[1]))
		}
	}
	if len(values) < 2 {
		r.Fatalf("found the constants %v of %s", values, typeName)
	}
	return values
}

func eventsOf(bodies ...event.Body) (events []event.Event) {
	for _, body := range bodies {
		events = append(events, event.Event{Body: body})
	}
	return events
}

// restingPlace is a view in which work rests, and the control that must lead on from there.
type restingPlace struct {
	Address string `json:"address"`
	// Region names the part of the page, and Way a button or a link in that.
	Region string `json:"region"`
	Way    string `json:"way"`
}

// restingRuns stores a run in each state, for the server, in the checkout and in a loop.
func restingRuns(r *rig, started event.RunStarted) (places []restingPlace) {
	add := func(region, way string, first event.RunStarted, rest ...event.Body) {
		id := r.storeRun("Rest", eventsOf(append([]event.Body{&first}, rest...)...))
		places = append(places, restingPlace{"runs/" + id, region, way})
	}
	for _, cause := range constantsOf[event.Cause](r, "Cause") {
		outcome := event.Outcome{Status: event.Failed, Cause: cause}
		way := "Tell it what to do"
		switch {
		case cause == event.CauseBudget:
			way = "Raise the budget and resume"
		case cause == event.CauseTokens:
			way = "Raise the limit on tokens and resume"
		case event.Receipt{Status: event.Failed, Cause: cause}.Resumable():
			way = "Resume"
		}
		add("Next step", way, started, &event.RunEnded{Outcome: outcome})
	}
	for _, kind := range constantsOf[event.QuestionKind](r, "QuestionKind") {
		add("Question", "Send|Save", started, &event.QuestionAsked{Kind: kind, Prompt: "Well?"}, &event.RunWaiting{Cause: event.CauseQuestion})
	}
	stopped := func() event.Body { return &event.RunEnded{Outcome: event.Outcome{Status: event.Stopped}} }
	add("Next step", "Resume", started) // it is interrupted
	add("Next step", "Resume", started, stopped())
	add("Next step", "Resume", started, &event.QuestionAsked{Kind: event.AskText, Prompt: "Well?"}, stopped())
	add("Next step", "Resume", started, &event.RunWaiting{Cause: event.CauseQuota})
	add("Next step", "Ask for more", started, &event.RunEnded{Outcome: event.Outcome{Status: event.Succeeded}})
	inCheckout, inLoop := started, started
	inCheckout.Worktree = nil
	inCheckout.Dir = started.Folder()
	inLoop.Lane = &event.LaneRules{Loop: "loop-other", Task: "a"}
	add("Next step", "Start again as a new task", inCheckout, stopped())
	add("Next step", "Open the loop", inLoop, stopped())
	return places
}

// restingLoops stores a loop with a lane that is blocked for each cause, and one for each other way in which a loop rests.
func restingLoops(r *rig, started event.LoopStarted) (places []restingPlace) {
	add := func(lanes []event.LaneEnded, ending event.Status) string {
		first := started
		first.Tasks = nil
		bodies := []event.Body{&first}
		report := event.LoopReport{Status: ending, Main: "main", Merge: event.MergeNone, MaxCostUSD: 10, Lanes: []event.LaneReport{}}
		for _, end := range lanes {
			first.Tasks = append(first.Tasks, event.Task{ID: end.Lane, Title: end.Lane})
			if neverBegan := end.Status == event.LaneSkipped && end.Cause == ""; !neverBegan {
				bodies = append(bodies, &end)
			}
			report.Lanes = append(report.Lanes, event.LaneReport{ID: end.Lane, Title: end.Lane, Status: end.Status, Cause: end.Cause})
		}
		if ending != event.Interrupted {
			bodies = append(bodies, &event.LoopEnded{LoopReport: report})
		}
		return "loops/" + r.storeRun("", eventsOf(bodies...))
	}
	// The causes that are left out here file no item that needs an answer, and come last.
	var blocked []event.LaneEnded
	for _, cause := range constantsOf[event.Cause](r, "Cause") {
		if !slices.Contains([]event.Cause{event.CauseBudget, event.CauseTokens, event.CauseStopped, event.CauseNeeds, event.CauseDeclined}, cause) {
			blocked = append(blocked, event.LaneEnded{Lane: string(cause), Status: event.LaneBlocked, Cause: cause})
		}
	}
	address := add(blocked, event.Failed)
	ways := map[event.Cause]string{event.CauseSensitive: "Let it through", event.CauseUntrusted: "Work it as it now reads"}
	for i, lane := range blocked {
		places = append(places, restingPlace{address, fmt.Sprint("Item D-", i+1), cmp.Or(ways[lane.Cause], "Retry")})
	}
	one := func(status event.LaneStatus, cause event.Cause) []event.LaneEnded {
		return []event.LaneEnded{{Lane: "a", Status: status, Cause: cause, Passing: true}}
	}
	return append(places,
		restingPlace{add(one(event.LaneBlocked, event.CauseBudget), event.Failed), "Next step", "Raise the budget and resume"},
		restingPlace{add(one(event.LaneBlocked, event.CauseTokens), event.Failed), "Next step", "Raise the limit on tokens and resume"},
		restingPlace{add(one(event.LaneBlocked, event.CauseStopped), event.Stopped), "Next step", "Resume"},
		restingPlace{add(one(event.LaneSkipped, ""), event.Failed), "Next step", "Resume"},
		restingPlace{add(one(event.LaneSkipped, event.CauseNeeds), event.Failed), "Next step", "Start another loop"},
		restingPlace{add(one(event.LaneSkipped, event.CauseDeclined), event.Failed), "Next step", "Start another loop"},
		restingPlace{add(one(event.LaneReady, ""), event.Interrupted), "Next step", "Resume"},
		restingPlace{add(one(event.LaneReady, ""), event.Succeeded), "Messages", "Send"},
		restingPlace{add(one(event.LaneMerged, ""), event.Succeeded), "Messages", "Send"},
		restingPlace{add(nil, event.Failed), "Next step", "Resume"},
		restingPlace{add(nil, event.Succeeded), "Next step", "Start another loop"})
}

func TestThePageHasAWayOnFromEveryStateOfRest(t *testing.T) {
	c := hireForNotes(t)
	c.tenon(0, "loop", "--backlog", c.backlog(note(c, "a")))
	loopStarted := *bodies[*event.LoopStarted](c.loopEvents())[0]
	c.tenon(0, "run", noteTask(c, "b"), "--worktree")
	runStarted := *bodies[*event.RunStarted](c.events())[0]
	places, err := json.Marshal(append(restingRuns(c.rig, runStarted), restingLoops(c.rig, loopStarted)...))
	c.must(err)
	a := c.serving()

	a.browse(a.url, "states.mjs", string(places))
}

// Each way that the page offers is taken here, and must get the work further.
func TestThePagesWaysOnLeadOn(t *testing.T) {
	c := hireForNotes(t)
	var isMended atomic.Bool
	c.cast(c.authors, "refused", func(r *mt.Request) mt.Turn {
		if !strings.Contains(r.Model, "sonnet") {
			return mt.Turn{Fault: &mt.Fault{Kind: mt.BadRequest}}
		}
		return does("echo a > refused.md")(r)
	})
	backlog := c.read(c.backlog(note(c, "poor"), note(c, "dropped")))
	c.cast(c.authors, "dropped", func(r *mt.Request) mt.Turn {
		if !isMended.Swap(true) {
			return mt.Use("give_up", "reason", "It is unclear.")
		}
		return inTurn(bash("true"), bash("echo a > dropped.md"), mt.Say("Done."))(r)
	})
	a := c.serving("--merge", "local", "--max-tokens", "3000")
	poor := a.outcome(a.submit(noteTask(c, "landed"), "max_cost_usd", 0.001)).Run
	refused := a.outcome(a.submit("refused: Add it")).Run
	wordy := a.outcome(a.submit(noteTask(c, "wordy"), "model", "anthropic/claude-next")).Run
	c.cast(c.authors, "_"+poor+"-2", does("echo a > second.md"))
	loop := decoded[event.LoopReport](a, a.call(http.StatusAccepted, "POST", "/v1/loops", object("backlog", backlog, "max_cost_usd", 0.001))).Loop
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/runs/"+poor+"/resume", object("max_cost_usd", 11)), "the budget must be", `"field":"max_cost_usd"`)

	a.browse(a.url, "ways.mjs", poor, refused, wordy, loop)

	equal(t, "the files on main", strings.Fields(c.git("ls-tree", "--name-only", "main")), []string{"README.md", "dropped.md", "landed.md", "poor.md", "second.md"})
	equal(t, "the loop's budget", decoded[event.LoopReport](a, a.call(http.StatusOK, "GET", "/v1/loops/"+loop, "")).MaxCostUSD, 5)
}

func TestThePageOpensAPullRequestForARun(t *testing.T) {
	h := host(hireForNotes(t))
	a := h.serving("--merge", "pr")
	id := a.outcome(a.submit(noteTask(h.crew, "a"))).Run
	main := h.git("rev-parse", "main")

	address := a.browse(a.url, "pull.mjs", id)

	contains(t, address, "/pull/1")
	equal(t, "the lane's pull request, main", []string{h.board().Lanes[0].PRURL, h.git("rev-parse", "main")}, []string{address, main})
}

func TestAServerLandsAndRaisesNoMoreThanItsOperatorAllows(t *testing.T) {
	c, a := servingNotes(t, "--max-cost", "2")
	path := "/v1/runs/" + a.outcome(a.submit(noteTask(c, "a"))).Run
	main := c.git("rev-parse", "main")
	a.call(http.StatusForbidden, "POST", path+"/land", object("merge", "local"))

	loop := decoded[event.LoopReport](a, a.call(http.StatusAccepted, "POST", "/v1/loops", object("backlog", c.read(c.backlog(note(c, "b"))), "max_cost_usd", 0.001))).Loop
	contains(t, a.call(http.StatusBadRequest, "POST", "/v1/loops/"+loop+"/resume", object("max_cost_usd", 3)), "at most $2.00")
	a.kill()
	a = c.serving("--merge", "local")
	a.call(http.StatusBadRequest, "POST", path+"/land", object("merge", "pr"))
	equal(t, "main", c.git("rev-parse", "main"), main)
}
