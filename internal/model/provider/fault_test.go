package provider

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestFaultsAreSortedAfterOneAttempt(t *testing.T) {
	faults := map[modeltest.FaultKind]event.Fault{
		modeltest.RateLimited: event.FaultTransient, modeltest.Overloaded: event.FaultTransient, modeltest.ServerError: event.FaultTransient,
		modeltest.StreamError: event.FaultTransient, modeltest.CutStream: event.FaultTransient, modeltest.DropConnection: event.FaultTransient,
		modeltest.BadKey: event.FaultAccess, modeltest.Forbidden: event.FaultAccess,
		modeltest.NoCredit: event.FaultQuota, modeltest.DailyQuota: event.FaultQuota,
		modeltest.UnknownModel: event.FaultModel, modeltest.BadRequest: event.FaultRequest,
		modeltest.TooLong: event.FaultOverflow, modeltest.BadSignature: event.FaultReasoning,
	}
	each(t, everyRoute, func(t *testing.T, name string) {
		for kind, want := range faults {
			if kind == modeltest.BadSignature && strings.HasPrefix(name, "ollama/") {
				continue // Ollama signs nothing
			}
			t.Run(string(kind), func(t *testing.T) {
				turn := twoCalls
				turn.Fault = &modeltest.Fault{Kind: kind}
				s, srv := play(t, modeltest.Options{}, turn)
				_, err := s.Reply(t.Context(), ask(name, ""))
				fault := wantFault(t, err, want)
				began := kind == modeltest.StreamError || kind == modeltest.CutStream || kind == modeltest.DropConnection
				if len(srv.Requests()) != 1 || fault.Began != began {
					t.Errorf("%d requests ended in %+v", len(srv.Requests()), fault)
				}
			})
		}
	})
}

func TestShortWaitsPassAndLongOnesAreAQuota(t *testing.T) {
	each(t, []string{claude, gpt, argon, routed}, func(t *testing.T, name string) {
		for wait, want := range map[time.Duration]event.Fault{2 * time.Second: event.FaultTransient, 5 * time.Hour: event.FaultQuota} {
			s, _ := play(t, modeltest.Options{}, modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.RateLimited, RetryAfter: wait}})
			_, err := s.Reply(t.Context(), ask(name, ""))
			if fault := wantFault(t, err, want); fault.RetryAfter != wait {
				t.Errorf("RetryAfter = %s, want %s", fault.RetryAfter, wait)
			}
		}
	})
}

func TestOverflowRevealsTheWindow(t *testing.T) {
	each(t, []string{claude, argon, served, routed}, func(t *testing.T, name string) {
		s, _ := play(t, modeltest.Options{Window: 9000})
		_, err := s.Reply(t.Context(), ask(name, strings.Repeat("word ", 10_000)))
		if fault := wantFault(t, err, event.FaultOverflow); fault.Window != 9000 {
			t.Errorf("Window = %d from %q", fault.Window, fault.Message)
		}
	})
}

func TestRejectedKeyIsNamedAndMasked(t *testing.T) {
	variables := map[string]string{claude: "ANTHROPIC_API_KEY", gpt: "OPENAI_API_KEY", argon: "GEMINI_API_KEY", served: "LOCAL_KEY", "azure/x": "AZURE_OPENAI_API_KEY"}
	for name, variable := range variables {
		s, _ := play(t, modeltest.Options{}, modeltest.Turn{Fault: &modeltest.Fault{Kind: modeltest.BadKey, Message: "\x1b[31mBad key " + modeltest.Key}})
		_, err := s.Reply(t.Context(), ask(name, ""))
		wantFault(t, err, event.FaultAccess, "Set "+variable, secret.Placeholder, "!"+modeltest.Key, "!\x1b")
	}
}

func TestStallsEndTheAttempt(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		for _, turn := range []modeltest.Turn{modeltest.Fail(modeltest.Stall), modeltest.Fail(modeltest.KeepAlives), {Delay: time.Hour}} {
			turn.Text = "The start of a reply."
			settings, vars := pointAt(t, start(t, modeltest.Options{}, always(turn)).URL())
			settings.IdleTimeout = 60 * time.Millisecond
			_, err := New(settings, vars.get).Reply(t.Context(), ask(name, ""))
			wantFault(t, err, event.FaultTransient, "idle_timeout")
		}
	})
}

func TestCancellingReturnsTheContextsError(t *testing.T) {
	each(t, protocols, func(t *testing.T, name string) {
		s, _ := play(t, modeltest.Options{}, modeltest.Turn{Text: "The start of a reply.", Fault: &modeltest.Fault{Kind: modeltest.Stall}})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		req := ask(name, "")
		req.Progress = func(model.Progress) { cancel() }
		if _, err := s.Reply(ctx, req); !errors.Is(err, context.Canceled) {
			t.Errorf("err = %v", err)
		}
	})
}

func TestWrongAddresses(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	page := listen(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>\nSign in\n</html>") })
	elsewhere := listen(t, func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") })
	moved := listen(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
	})
	bare := listen(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"error":{"code":402,"message":"Pay up"}}`)
	})
	each(t, protocols, func(t *testing.T, name string) {
		try := func(url string) error {
			_, err := setAt(t, url).Reply(t.Context(), ask(name, ""))
			return err
		}
		wantFault(t, try(closed.URL), event.FaultUnreachable, closed.URL)
		wantFault(t, try(page), event.FaultRequest, "<html>")
		wantFault(t, try(moved), event.FaultRequest, "redirects to "+elsewhere)
		wantFault(t, try(bare), event.FaultQuota, "Pay up")
		wantFault(t, try(strings.Replace(page, "http:", "https:", 1)), event.FaultRequest, "does not speak TLS")
	})
}

func TestRefusedGoogleAccountIsAnAccessFault(t *testing.T) {
	settings, vars := pointAt(t, start(t, modeltest.Options{}, always(twoCalls)).URL())
	vars["GOOGLE_APPLICATION_CREDENTIALS"] = googleAccount(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
	})
	for _, name := range []string{"vertex/claude-opus-5-5", "vertex/gemini-4-argon"} {
		_, err := New(settings, vars.get).Reply(t.Context(), ask(name, ""))
		wantFault(t, err, event.FaultAccess, "invalid_grant", "gcloud auth")
	}
}
