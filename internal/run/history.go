package run

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/ownership"
)

// history is a run's journal, and all that is folded from its events.
type history struct {
	journal *journal.Writer
	// state is nil until the first event.
	state  *engine.State
	job    job
	outset outset
	reads  reads
	calls  unsavedCalls
	files  ownership.Record
	// lastOutside are the changes of the newest checkpoint that holds someone else's.
	lastOutside []event.Change
	// savedByOthers are the paths, from the top of the site, at which someone else may have saved something large.
	savedByOthers []string
	// ignoredSpans are the run's own changes to the ignored files since it was last taken up.
	ignoredSpans []workspace.Span
	// earlierIgnoredSpans are those from before that.
	earlierIgnoredSpans []workspace.Span
	// breakAt is the last event that was stored when this process claimed the run.
	breakAt int64
	// messages are those of the user's that followed the task.
	messages []string
}

func newHistory(s *store.Store, id string) *history {
	h := &history{reads: reads{digests: map[string]string{}}}
	h.journal = journal.NewWriter(s, id, h.fold)
	return h
}

// claimHistory replays a stored run, as its writer. The caller closes the journal.
func claimHistory(s *store.Store, id string) (*history, error) {
	h := newHistory(s, id)
	if err := h.journal.Claim(); err != nil {
		return nil, err
	}
	if err := h.replay(); err != nil {
		h.journal.Close()
		return nil, err
	}
	h.breakAt = h.journal.Seq()
	return h, nil
}

func (h *history) replay() error {
	err := h.journal.Replay()
	if err == nil && h.state == nil {
		return fmt.Errorf("run %s has no event", h.ID())
	}
	return err
}

func (h *history) fold(e event.Event) (err error) {
	h.job.fold(e)
	h.outset.fold(e)
	h.reads.fold(e)
	h.calls.fold(e)
	switch b := e.Body.(type) {
	case *event.MessageReceived:
		h.messages = append(h.messages, b.Text)
	case *event.RunResumed:
		h.earlierIgnoredSpans = append(h.earlierIgnoredSpans, h.ignoredSpans...)
		h.ignoredSpans = nil
	case *event.Checkpoint:
		if b.Outside {
			h.lastOutside = b.Changes
			h.noteSavedByOthers(b.Changes)
		}
	case *event.IgnoredSaved:
		h.noteIgnored(b)
	}
	h.files.Fold(e.Body)
	if h.state == nil {
		h.state, err = engine.New(e, ecosystem.IsCode)
		return err
	}
	h.state.Apply(e)
	return nil
}

// ID is the run's.
func (h *history) ID() string { return h.journal.ID() }

// asked returns the task and the messages that followed it.
func (h *history) asked() string {
	return strings.Join(append([]string{h.state.Started.Task}, h.messages...), "\n")
}

func (h *history) receipt() event.Receipt { return h.journal.Receipt() }

// record applies events, and queues them for the next flush.
func (h *history) record(bodies ...event.Body) error { return h.journal.Record(bodies...) }

func (h *history) flush() error { return h.journal.Flush() }

// recordNow is record and then flush.
func (h *history) recordNow(bodies ...event.Body) error {
	if err := h.record(bodies...); err != nil {
		return err
	}
	return h.flush()
}

// reads is what the author's model knows of the files. Its tools replace only a file that it has read.
type reads struct {
	// digests holds, by path, that of each file as the model last saw it.
	digests map[string]string
	// open is the call under way, if there is one.
	open event.Call
}

func (r *reads) fold(e event.Event) {
	switch b := e.Body.(type) {
	case *event.Escalated:
		clear(r.digests)
	case *event.ToolStarted:
		r.open = b.Call
	case *event.ToolFinished:
		r.open = event.Call{}
		if b.Digest != "" {
			r.digests[b.Path] = b.Digest
		}
		maps.Copy(r.digests, b.Digests)
	}
}

func (h *history) noteSavedByOthers(changes []event.Change) {
	started := h.state.Started
	for _, c := range changes {
		name, _ := paths.Below(started.Root, filepath.Join(started.Dir, c.Path))
		h.savedByOthers = append(h.savedByOthers, filepath.ToSlash(name))
	}
}

func (h *history) noteIgnored(saved *event.IgnoredSaved) {
	switch {
	case h.files.Ignored == "":
	case saved.Outside:
		for _, name := range saved.Unsaved {
			if !slices.Contains(h.files.Unsaved, name) {
				h.savedByOthers = append(h.savedByOthers, name)
			}
		}
	default:
		after := workspace.Moment{Ignored: saved.Tree, Unsaved: saved.Unsaved}
		h.ignoredSpans = append(h.ignoredSpans, workspace.Span{Before: h.files.Moment, After: after})
	}
}
