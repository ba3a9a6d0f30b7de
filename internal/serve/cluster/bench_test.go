//go:build unix

package cluster

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/testkit/hosttest"
	"github.com/tenon/tenon/internal/testkit/pgtest"
)

// BenchmarkStep takes a worker's steps in loops of which half the tasks are through. Its journal is in PostgreSQL, and Temporal is left out.
// Survey looks at the board, and Admit checks main and starts a lane.
func BenchmarkStep(b *testing.B) {
	r := hosttest.New(b, map[string]string{"store": pgtest.Start(b, "password").URL("postgres")}, hosttest.Adds)
	origin := filepath.Join(b.TempDir(), "origin.git")
	r.Git("clone", "-q", "--bare", ".", origin)
	r.Git("remote", "add", "origin", origin)
	r.Runtime.Portable = true
	for _, tasks := range []int{10, 1000} {
		id, writer := halfWorkedLoop(b, r, tasks)
		remote := r.RemoteLoop(id, true)
		remote.Shelf = &loop.Shelf{}
		_, err := remote.Survey() // a worker's first step reads the whole journal
		r.Must(err)
		next := fmt.Sprintf("t%d-%d", tasks, tasks/2)
		b.Run(fmt.Sprint("Survey/", tasks), func(b *testing.B) {
			defer reportCPU(b, ownCPU(b))
			for b.Loop() {
				whole, err := remote.Survey()
				if view := viewForHistory(whole, id); err != nil || view.Tasks[0].ID != next {
					b.Fatalf("%v, with the view %+v", err, view)
				}
			}
		})
		b.Run(fmt.Sprint("Admit/", tasks), func(b *testing.B) {
			defer reportCPU(b, ownCPU(b))
			for b.Loop() {
				if admitted, err := remote.Admit(b.Context(), board.Admit{Picked: []string{next}}); err != nil || !admitted.Changed {
					b.Fatalf("%s has not started: %v", next, err)
				}
				r.Must(writer.Replay())
				r.Must(writer.Commit(nil, &event.LaneHandedOver{Lane: next})) // it is pending again
			}
		})
	}
}

// ownCPU is the processor time of this process so far, which leaves out PostgreSQL's and git's.
func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func reportCPU(b *testing.B, before time.Duration) {
	b.ReportMetric((ownCPU(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// halfWorkedLoop stores a cluster's loop in which the first half of the tasks are ready.
func halfWorkedLoop(b *testing.B, r *hosttest.Rig, count int) (id string, writer *journal.Writer) {
	var tasks []event.Task
	var worked []event.Body
	for i := range count {
		name := fmt.Sprintf("t%d-%d", count, i)
		tasks = append(tasks, event.Task{ID: name, Title: "Add " + name, Spec: "Write it, with a test.", Paths: []string{"src/" + name}})
		if i < count/2 {
			worked = append(worked, &event.LaneStarted{Lane: name, LaneRun: name}, &event.LaneApproved{Lane: name}, &event.LaneEnded{Lane: name, Status: event.LaneReady})
		}
	}
	l, err := r.StartLoop(b.Context(), loop.Work{Dir: r.Dir, Tasks: tasks, Blueprint: blueprint.Builtin("default")}, r.NewOptions())
	r.Must(err)
	r.Must(l.Save())
	l.Abandon()
	writer = journal.NewWriter(r.Runtime.Store, l.ID(), func(event.Event) error { return nil })
	r.Must(writer.Join("benchmark"))
	r.Must(writer.Replay())
	r.Must(writer.Commit(nil, worked...))
	return l.ID(), writer
}
