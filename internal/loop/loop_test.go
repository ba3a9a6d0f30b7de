//go:build unix

package loop_test

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/testkit/hosttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestMain(m *testing.M) {
	proc.Init()
	os.Exit(m.Run())
}

func start(t *testing.T, r *hosttest.Rig, tasks ...event.Task) *loop.Loop {
	t.Helper()
	l, err := r.StartLoop(t.Context(), loop.Work{Dir: r.Dir, Tasks: tasks, Blueprint: blueprint.Builtin("default")}, r.NewOptions())
	r.Must(err)
	return l
}

func task(id string, needs ...string) event.Task {
	return event.Task{ID: id, Title: "Add " + id + ".", Paths: []string{id}, Needs: needs}
}

func checkMerged(t *testing.T, r *hosttest.Rig, report event.LoopReport, files string) {
	t.Helper()
	if report.Status != event.Succeeded {
		t.Fatalf("the loop %s: %s\n%+v", report.Status, report.Reason, report.Lanes)
	}
	if got := r.Git("ls-tree", "--name-only", "main"); got != files {
		t.Errorf("main has %q, want %q", got, files)
	}
}

func TestLanesMergeSideBySideWhileTheBoardIsRead(t *testing.T) {
	t.Parallel()
	r := hosttest.New(t, map[string]string{"merge": "local"}, hosttest.Adds)
	l := start(t, r, task("cart"), task("tax"), task("till", "cart", "tax"), task("vat"))
	var reader sync.WaitGroup
	reading, stopReading := context.WithCancel(t.Context())
	reader.Go(func() {
		for reading.Err() == nil {
			l.Report()
			time.Sleep(5 * time.Millisecond)
		}
	})
	report, err := l.Drive(t.Context())
	stopReading()
	reader.Wait()
	r.Must(err)
	checkMerged(t, r, report, "base_test.sh\ncart\ntax\ntill\nvat")
}

func TestALoopThatIsStoppedWithItsLanesAtWorkResumes(t *testing.T) {
	t.Parallel()
	var stopped atomic.Bool
	asked := make(chan struct{}, 2)
	r := hosttest.New(t, map[string]string{"merge": "local"}, func(req *mt.Request) mt.Turn {
		turn := hosttest.Adds(req)
		if !stopped.Load() {
			asked <- struct{}{}
			turn.Until = stopped.Load
		}
		return turn
	})
	l := start(t, r, task("cart"), task("tax"))
	var stopper sync.WaitGroup
	stopper.Go(func() {
		<-asked
		<-asked
		if err := r.Stop(t.Context(), l.ID()); err != nil {
			t.Error(err)
		}
	})
	report, err := l.Drive(t.Context())
	stopper.Wait()
	stopped.Store(true)
	if err != nil || report.Status != event.Stopped {
		t.Fatalf("the loop %s: %v", report.Status, err)
	}

	l, err = r.ResumeLoop(t.Context(), l.ID(), host.Resumption{})
	r.Must(err)
	report, err = l.Drive(t.Context())
	r.Must(err)
	checkMerged(t, r, report, "base_test.sh\ncart\ntax")
}
