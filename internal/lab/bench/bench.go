// Package bench plays a session script against actors, parks them between its steps, and
// reports what that costs. Each actor has a sandbox of its own, as a run's commands do.
//
// A suspended actor has no process. Its arrays are files, which it maps into memory while
// it is awake. Memory is measured from outside, by the driver. See docs/guides/sessions.md.
package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"sync"

	"github.com/tenon/tenon/internal/sandbox"
)

// Host is what a benchmark runs on.
type Host struct {
	Confiner *sandbox.Confiner
	// StateDir gets a folder for the actors, which is removed at the end.
	StateDir string
	// Progress is told of each step's start and Warn of each warning, one call at a time.
	Progress func(Progress)
	Warn     func(string)
}

// Progress says where one session stands, and how far all have come.
type Progress struct {
	Session, Lap, Step int
	StepName           string
	// Done is how many steps have been played, and Steps how many there are, over all sessions and laps.
	Done, Steps int
}

// driver is what the sessions share.
type driver struct {
	Options
	confiner *sandbox.Confiner
	folder   *actorFolder
	payload  []byte
	recorder *recorder
}

// Run plays the script with options that have passed Check. With no report, nothing was started.
// With a report and an error, a session gave up or ctx ended, and the report has what was done until then.
func Run(ctx context.Context, o Options, host Host) (*Report, error) {
	folder, err := openActorFolder(host.StateDir)
	if err != nil {
		return nil, err
	}
	warnings, err := o.checkCapacity(host.StateDir)
	if err != nil {
		return nil, errors.Join(err, folder.close())
	}
	d := &driver{Options: o, confiner: host.Confiner, folder: folder, payload: make([]byte, o.Script.LargestIngest())}
	rand.Read(d.payload)
	d.recorder = newRecorder(o, host)
	if o.ActorMemory == 0 {
		d.recorder.warn("actors have no memory limit; the script asks for %v, which --actor-memory %[1]v would hold them to", o.Script.MinActorMemory)
	}
	for _, warning := range warnings {
		d.recorder.warn("%s", warning)
	}

	failures := make([]error, o.Sessions)
	var sessions sync.WaitGroup
	for i := range failures {
		sessions.Go(func() { failures[i] = newSession(d, i).play(ctx) })
	}
	sessions.Wait()
	if ctx.Err() != nil {
		failures = []error{ctx.Err()}
	}
	err = errors.Join(append(failures, folder.close())...)
	return d.recorder.finish(err), err
}
