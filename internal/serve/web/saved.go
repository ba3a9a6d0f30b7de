package web

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run/stored"
)

// Saved is a run as one file holds it. Outline and Change are what the server's routes of those names give.
type Saved struct {
	Receipt event.Receipt `json:"receipt"`
	// Trust is the sentence that opens the receipt.
	Trust   string        `json:"trust"`
	Events  []event.Event `json:"events"`
	Outline any           `json:"outline"`
	Change  any           `json:"change"`
	// ChangeError is shown in place of a change that could not be read.
	ChangeError string `json:"change_error,omitempty"`
}

// Save reads a run for its file, without the secrets of environ. If its change cannot be read, the file has no diff, and noDiff says why.
func Save(ctx context.Context, s *store.Store, id string, environ []string) (saved Saved, noDiff, err error) {
	if saved.Receipt, err = s.Receipt(id); err != nil {
		return saved, nil, err
	}
	saved.Trust = prose.Trust(&saved.Receipt)
	if saved.Events, err = s.Events(id); err != nil {
		return saved, nil, err
	}
	if saved.Outline, err = stored.ReadOutline(s, id); err != nil {
		return saved, nil, err
	}
	change, noDiff := stored.ReadChange(ctx, s, id)
	if noDiff != nil {
		saved.ChangeError = "the change could not be read when this file was made"
	}
	saved.Change = change.WithoutSecrets(ctx, saved.Receipt, s.Dir, environ)
	return saved, noDiff, nil
}

const savedPage = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="%s; script-src '%s'; style-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tenon</title>
<style>%s</style>
<script type="application/json" id="run">%s</script>
<script type="module">%s</script>
</head>
<body><noscript>This page needs JavaScript.</noscript></body>
</html>
`

// WriteHTML writes the run's view as a page that needs no other file and can reach nothing.
func (s Saved) WriteHTML(w io.Writer) error {
	s.Receipt = shownReceipt(s.Receipt)
	s.Events = shownEvents(s.Events)
	// Marshal escapes every <, so no text can end the element.
	data, dataErr := json.Marshal(s)
	script, scriptErr := link(files, "saved.js")
	base, baseErr := readInline(files, "base.css")
	run, runErr := readInline(files, "run.css")
	if err := errors.Join(dataErr, scriptErr, baseErr, runErr); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, savedPage, basePolicy, hashOf(script), hashOf(base+run), base+run, data, script)
	return err
}

func hashOf(inline string) string {
	sum := sha256.Sum256([]byte(inline))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func shownReceipt(r event.Receipt) event.Receipt {
	r.Dir = ""
	if r.Worktree != nil {
		r.Worktree = &event.Worktree{Branch: r.Worktree.Branch, Commit: r.Worktree.Commit}
	}
	return r
}

// shownEvents leaves out the settings, seeded files and raw requests. The view never shows them, so whoever shares the file could not check them.
func shownEvents(events []event.Event) []event.Event {
	shown := make([]event.Event, 0, len(events))
	for _, e := range events {
		items, body := event.Unwrap(e.Body)
		if body = shownBody(body); body != nil {
			e.Body = event.Wrap(items, body)
			shown = append(shown, e)
		}
	}
	return shown
}

func shownBody(body event.Body) event.Body {
	switch b := body.(type) {
	case *event.ContextOpened, *event.RegionWritten, *event.ReviewOpened, *event.ModelRequested, *event.IgnoredSaved,
		*event.AgentRequested, *event.AgentSession, *event.QuotaObserved, *event.UnknownFrame, *event.Unknown:
		return nil
	case *event.RunStarted:
		return &event.RunStarted{Task: b.Task}
	case *event.RunResumed:
		return &event.RunResumed{}
	case *event.RunQueued:
		return &event.RunQueued{}
	case *event.RunWaiting:
		return &event.RunWaiting{Cause: b.Cause, Reason: b.Reason}
	case *event.RunEnded:
		return &event.RunEnded{Outcome: b.Outcome}
	case *event.ContextCompacted:
		return &event.ContextCompacted{Reason: b.Reason}
	case *event.Diagnostic:
		return &event.Diagnostic{Severity: b.Severity, Code: b.Code, Summary: b.Summary}
	case *event.ModelReplied:
		reply := *b
		reply.Message.Blocks = slices.Clone(b.Message.Blocks)
		for i := range reply.Message.Blocks {
			reply.Message.Blocks[i].Native = nil
		}
		return &reply
	}
	return body
}
