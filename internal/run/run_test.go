//go:build unix

package run_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/undo"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/testkit/hosttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

// begin starts a run, and drives it on a goroutine. The channel delivers its receipt.
func begin(t *testing.T, r *hosttest.Rig, options run.Options) (id string, ended <-chan event.Receipt) {
	t.Helper()
	started, err := r.Start(t.Context(), r.Task("Add tax."), options)
	r.Must(err)
	r.Must(started.Save())
	receipts := make(chan event.Receipt, 1)
	go func() {
		receipt, err := started.Drive(context.Background())
		if err != nil {
			t.Error(err)
		}
		receipts <- receipt
	}()
	return started.ID(), receipts
}

func checkProven(t *testing.T, r event.Receipt) {
	t.Helper()
	if r.Status != event.Succeeded || r.Proof.Verdict != event.Proven || !slices.Equal(r.Files, []string{"tax/say.sh", "tax/say_test.sh"}) {
		t.Fatalf("the run %s (%s), with the files %v and the proof %+v", r.Status, r.Reason, r.Files, r.Proof)
	}
}

func TestARunShowsEachEventOnceItIsStoredAndHearsMailWhileItWaits(t *testing.T) {
	t.Parallel()
	var sent atomic.Bool
	first := hosttest.Add("tax")
	first.Until = sent.Load
	r := hosttest.New(t, nil, mt.Sequence(first, mt.Say("Done.")))
	options := r.NewOptions()
	var shown int64
	options.Watch = func(record store.Record) {
		shown++
		if _, err := r.Runtime.Store.At(record.Event.Run, shown); err != nil || record.Event.Seq != shown {
			t.Errorf("event %d was shown as number %d; reading it back gives %v", record.Event.Seq, shown, err)
		}
	}
	id, ended := begin(t, r, options)
	taken, err := journal.Send(t.Context(), r.Runtime.Store, id, store.Mail{Kind: store.Message, Text: "Mind the rounding."})
	if !taken || err != nil {
		t.Fatalf("the message was not taken: %v", err)
	}
	sent.Store(true)

	checkProven(t, <-ended)
	if !strings.Contains(r.Model.Requests()[1].Text(), "Mind the rounding.") {
		t.Error("the model's second request lacks the message")
	}
}

func TestARunThatIsStoppedInACommandResumesAndIsUndone(t *testing.T) {
	t.Parallel()
	r := hosttest.New(t, nil, mt.Sequence(mt.Use("bash", "command", "sleep 60"), hosttest.Add("tax"), mt.Say("Done.")))
	options := r.NewOptions()
	calling := make(chan struct{})
	options.Watch = func(record store.Record) {
		if _, ok := record.Event.Body.(*event.ToolStarted); ok {
			close(calling)
		}
	}
	id, ended := begin(t, r, options)
	<-calling
	r.Must(r.Stop(t.Context(), id))
	if receipt := <-ended; receipt.Status != event.Stopped {
		t.Fatalf("the run %s: %s", receipt.Status, receipt.Reason)
	}

	resumed, err := r.Resume(t.Context(), id, host.Resumption{})
	r.Must(err)
	receipt, err := resumed.Drive(t.Context())
	r.Must(err)
	checkProven(t, receipt)

	_, err = undo.Run(t.Context(), r.Runtime.Store, id, undo.Options{})
	r.Must(err)
	if _, err := os.Stat(filepath.Join(r.Dir, "tax")); !os.IsNotExist(err) {
		t.Errorf("the undo left the run's folder: %v", err)
	}
}

func TestAStartThatIsRefusedLeavesNoWorktreeAndNoRun(t *testing.T) {
	t.Parallel()
	r := hosttest.New(t, map[string]string{"worktree": "true", "setup": "echo no compiler; exit 3"}, hosttest.Adds)
	_, err := r.Start(t.Context(), r.Task("Add tax."), r.NewOptions())
	if err == nil || !strings.Contains(err.Error(), "no compiler") {
		t.Fatalf("got %v, and want the setup command's output", err)
	}
	ids, err := r.Runtime.Store.IDs("")
	r.Must(err)
	if branches := r.Git("branch", "--format=%(refname:short)"); branches != "main" || len(ids) > 0 {
		t.Errorf("there are the branches %q and the runs %v", branches, ids)
	}
}
