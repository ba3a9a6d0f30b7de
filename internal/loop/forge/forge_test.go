package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/testkit/forgetest"
)

func TestCheck(t *testing.T) {
	r := newRig(t)
	r.ok(r.Check(t.Context(), Needs{}))
	for settings, want := range map[forgetest.Settings]string{
		{ReadOnly: true}: "may read but not push", {Archived: true}: "archived", {NoScopes: true}: `lacks the "repo" scope`,
	} {
		r.hub.Configure(settings)
		r.fails(r.Check(t.Context(), Needs{}), want)
	}
	r.hub.Configure(forgetest.Settings{App: true})
	r.ok(r.Check(t.Context(), Needs{}))
	r.hub.Inject(forgetest.Fault{Status: 403, Message: "No " + forgetest.Token, Header: map[string]string{"X-GitHub-SSO": "required"}})
	r.fails(r.Check(t.Context(), Needs{}), "single sign-on")
	r.open("GH_TOKEN=expired-one")
	r.fails(r.Check(t.Context(), Needs{}), "(HTTP 401). Set GH_TOKEN")
	r.open("GH_REPO=acme/other")
	r.fails(r.Check(t.Context(), Needs{}), "(HTTP 404). It does not exist")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }))
	defer web.Close()
	r.open("GITHUB_API_URL=" + web.URL)
	r.fails(r.Check(t.Context(), Needs{}), "Set GITHUB_API_URL")
	r.equal(len(r.slept), 0)
}

func TestIssues(t *testing.T) {
	r := newRig(t)
	var want []Issue
	for i := range 5 {
		title := fmt.Sprint("Issue ", i)
		want = append(want, Issue{Number: r.hub.AddIssue(title, "Body", "bug", "for tenon"), Title: title, Body: "Body"})
		r.hub.AddIssue("Other", "", "bug")
	}
	r.hub.Close(r.hub.AddIssue("Closed", "", "for tenon"))
	r.hub.Label(r.propose("x").Number, "for tenon")
	for _, prefix := range []string{"", "/api/v3"} {
		r.open("GITHUB_API_URL=" + r.hub.URL + prefix)
		got, err := r.Issues(t.Context(), "for tenon")
		r.ok(err)
		r.equal(got, want)
	}
	_, err := r.Issues(t.Context(), " ")
	r.fails(err, "label is empty")
}

func TestListsFollowCursors(t *testing.T) {
	r := newRig(t)
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case strings.HasSuffix(req.URL.Path, "/events"):
			fmt.Fprint(w, `[{"event":"labeled","label":{"name":"x"},"actor":{"login":"ann"}}]`)
		case !strings.HasSuffix(req.URL.Path, "/issues"):
			fmt.Fprint(w, `{"permission":"write","data":{}}`)
		case req.FormValue("after") == "c1":
			fmt.Fprint(w, `[{"number":1},{"number":2}]`)
		default:
			w.Header().Set("Link", "<http://"+req.Host+`/issues?after=c1>; rel="next"`)
			fmt.Fprint(w, `[{"number":1}]`)
		}
	}))
	defer hub.Close()
	r.open("GITHUB_API_URL=" + hub.URL)
	got, err := r.Issues(t.Context(), "x")
	r.ok(err)
	r.equal(got, []Issue{{Number: 1}, {Number: 2}})
}

func TestAFullLastPageIsNotTakenForTheEnd(t *testing.T) {
	r := newRig(t)
	// GitHub's ETag covers only the body, so the first page is "not modified" when a second is added.
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("page") == "2" {
			fmt.Fprint(w, `[{}]`)
			return
		}
		fmt.Fprint(w, "["+strings.Repeat("{},", pageSize-1)+"{}]")
	}))
	defer hub.Close()
	r.open("GITHUB_API_URL=" + hub.URL)
	posts, err := r.ordinaryPosts(t.Context(), 1)
	r.ok(err)
	r.equal(len(posts), pageSize+1)
}

func TestEnsureComment(t *testing.T) {
	for _, app := range []bool{false, true} {
		r := newRig(t)
		r.hub.Configure(forgetest.Settings{App: app})
		elsewhere, n := r.hub.AddIssue("A", ""), r.hub.AddIssue("B", "")
		r.ok(r.EnsureComment(t.Context(), elsewhere, "review -->", "Copied"))
		copied := forgetest.Comment{Number: n, Author: "stranger", Body: r.hub.Comments(elsewhere)[0].Body}
		for range 3 {
			r.hub.AddComment(copied)
		}
		r.hub.Inject(forgetest.Fault{On: "POST", Status: 502, After: true})
		r.ok(r.EnsureComment(t.Context(), n, "review -->", "First"))
		r.ok(r.EnsureComment(t.Context(), n, "long", strings.Repeat("x", 70000)))
		r.ok(r.EnsureComment(t.Context(), n, "long", strings.Repeat("x", 70000)))
		r.ok(r.EnsureComment(t.Context(), n, "review -->", "Second"))
		got := r.hub.Comments(n)
		if len(got) != 5 || got[0].Body != copied.Body || !strings.HasSuffix(got[3].Body, " -->\n\nSecond") {
			t.Errorf("app %v: got %.80v", app, got)
		}
		r.fails(r.EnsureComment(t.Context(), 99, "k", "Text"), "HTTP 404")
	}
}

func TestCI(t *testing.T) {
	r := newRig(t)
	sha := r.remote("rev-parse", "main")
	// A name that starts with @ is a status, and one that ends in ' is in a second suite.
	for checks, want := range map[string]string{
		"":                                 "none []",
		"a=success b=skipped c=neutral":    "green []",
		"@a=success":                       "green []",
		"a=success @b=pending":             "pending []",
		"a=pending b=cancelled":            "pending []",
		"a=failure b=pending c=cancelled":  "pending []",
		"a=failure b=success c=success":    "red [a]",
		"@a=failure @b=success @c=success": "red [a]",
		"b=action_required @a=failure":     "red [a b]",
		"a=failure a=success":              "green []",
		"a=success a=pending":              "pending []",
		"@a=failure @a=success":            "green []",
		"a=failure a'=success":             "red [a]",
		"a=cancelled a'=success":           "green []",
		"a=success @b=error @c=unheard_of": "outage [b c]",
		"a=timed_out b=cancelled @c=error": "outage [a b c]",
	} {
		r.hub.SetCI(func(string) (list []forgetest.Check) {
			for _, check := range strings.Fields(checks) {
				name, result, _ := strings.Cut(check, "=")
				list = append(list, forgetest.Check{Name: strings.Trim(name, "@'"), Result: result, Status: name[0] == '@', Suite: strings.Count(name, "'")})
			}
			return list
		})
		ci, err := r.CI(t.Context(), sha)
		if got := fmt.Sprint(ci.State, ci.Failed); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", checks, got, err, want)
		}
	}
	_, err := r.CI(t.Context(), strings.Repeat("1", 40))
	r.fails(err, "No commit found")
}

func TestWaits(t *testing.T) {
	type faults = []forgetest.Fault
	for name, tc := range map[string]struct {
		faults      faults
		slept, fail string
		told        int
	}{
		"primary":     {faults{forgetest.PrimaryLimit(time.Hour)}, "[1h0m1s]", "", 1},
		"retry-after": {faults{forgetest.SecondaryLimit(7)}, "[7s]", "", 1},
		"no hint":     {faults{forgetest.SecondaryLimit(0), {Status: 429}}, "[1m0s 2m0s]", "", 2},
		"skewed clock": {faults{{Status: 429, Header: map[string]string{
			"Date": "Thu, 01 Jan 1970 00:00:10 GMT", "X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "40",
		}}}, "[31s]", "", 1},
		"past the bound": {faults{forgetest.SecondaryLimit(3000), forgetest.SecondaryLimit(3000)}, "[50m0s]", "rate limit. Try again after", 1},
		"never lifted":   {slices.Repeat(faults{forgetest.SecondaryLimit(1)}, 9), "[1s 1s 1s 1s 1s 1s 1s 1s]", "rate limit", 8},
		"blip":           {faults{{Status: 0}, {Status: 502}}, "[1s 2s]", "", 0},
		"outage":         {slices.Repeat(faults{{Status: 503}}, 5), "[1s 2s 4s 8s]", "after 5 tries: Service Unavailable (HTTP 503)", 0},
	} {
		t.Run(name, func(t *testing.T) {
			r, told := newRig(t), 0
			r.OnWait = func(time.Time) { told++ }
			r.hub.Inject(tc.faults...)
			err := r.Check(t.Context(), Needs{})
			if tc.fail == "" {
				r.ok(err)
			} else {
				r.fails(err, tc.fail)
				r.equal(errors.Is(err, ErrUnavailable), true)
			}
			r.equal(fmt.Sprint(r.slept), tc.slept)
			r.equal(told, tc.told)
		})
	}
}

func TestLimitHoldsEveryCallUntilCancelled(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting := make(chan time.Time)
	r.Sleep, r.OnWait = pause.For, func(until time.Time) { waiting <- until }
	r.hub.Inject(forgetest.SecondaryLimit(600))
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() { r.equal(errors.Is(r.Check(ctx, Needs{}), context.Canceled), true) })
		r.equal(time.Until(<-waiting).Round(time.Minute), 10*time.Minute)
	}
	cancel()
	calls.Wait()
	r.equal(len(r.hub.Requests()), 1)
}

func TestRedirects(t *testing.T) {
	r := newRig(t)
	n := r.hub.AddIssue("A", "")
	to := map[string]string{"Location": fmt.Sprintf("%s/api/v3/repos/acme/widgets/issues/%d/comments", r.hub.URL, n)}
	r.hub.Inject(forgetest.Fault{On: "POST", Status: 301, Header: to})
	r.fails(r.EnsureComment(t.Context(), n, "k", "Text"), "Correct the remote's address")
	r.hub.Inject(forgetest.Fault{On: "GET", Status: 301, Header: to}, forgetest.Fault{On: "POST", Status: 307, Header: to})
	r.ok(r.EnsureComment(t.Context(), n, "k", "Text"))
	r.equal(len(r.hub.Comments(n)), 1)
}
