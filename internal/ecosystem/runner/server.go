package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// serverPoll is how often each side looks for the other's file.
const serverPoll = 500 * time.Microsecond

// server keeps a runner alive whose hook can run tests on request. They talk through files in the folder that $TENON_SERVE names:
//
//   - The hook loads the tests of selection.json, and then creates "done-0".
//   - tenon writes a request to "request-N", counting from 1.
//   - The hook runs it, leaves its records where it always does, and creates "done-N".
//
// A hook that cannot serve just runs the tests and ends, and the session goes on cold.
type server struct {
	x    *Execution
	call Call
	// loaded are the units that the runner loads.
	loaded []string
	// process is nil unless the runner is alive.
	process     *serverProcess
	cannotServe bool
}

type serverProcess struct {
	folder *os.Root
	stop   context.CancelFunc
	ended  chan struct{}
	served int
}

// request is an Attempt as a hook reads it.
type request struct {
	Mutant int `json:"mutant"`
	// Tests is as in selection.json.
	Tests      map[string][]string `json:"tests"`
	StopsEarly bool                `json:"stops_early"`
	Reordered  bool                `json:"reordered"`
}

// ServeInHook is a Runner.Warm for a runner whose hook serves requests.
func ServeInHook(x *Execution, c Call) Warm {
	return &server{x: x, call: c, loaded: choose(x.Job.Select).Units()}
}

func (s *server) Ready(ctx context.Context, chosen Choice) (bool, error) {
	if s.cannotServe || slices.ContainsFunc(chosen.Units(), func(unit string) bool { return !slices.Contains(s.loaded, unit) }) {
		return false, nil
	}
	if s.process != nil {
		return true, nil
	}
	if err := s.start(ctx); err != nil {
		return false, err
	}
	isReady := s.await(ctx)
	found := s.x.table.newResults(s.x.Place)
	s.x.readLogs(found)
	if !isReady || len(found.Broken) > 0 { // a cold run tells what is wrong
		s.Close()
		s.cannotServe = true
	}
	return !s.cannotServe, ctx.Err()
}

func (s *server) start(ctx context.Context) error {
	x := s.x
	narrowing, isNarrowed := x.narrow(ctx, choose(Selection{Units: s.loaded}))
	edits := x.instrument()
	if isNarrowed && len(narrowing.Passes) == 1 {
		edits = append(edits, narrowing.Passes[0]...)
	}
	name, err := os.MkdirTemp(x.scratch, "serve")
	if err != nil {
		return err
	}
	folder, err := os.OpenRoot(name)
	if err != nil {
		return err
	}
	script := x.enter() + x.hooks + Export("TENON_SERVE", filepath.ToSlash(name)) + Export("TENON_MUTANT", "0") + ApplyEdits(x.Job.Check.Command, edits)
	// The runner outlives the attempt that starts it.
	alive, stop := context.WithCancel(context.WithoutCancel(ctx))
	p := &serverProcess{folder: folder, stop: stop, ended: make(chan struct{})}
	go func() {
		defer close(p.ended)
		_, _ = x.Job.Shell.Run(alive, proc.Command{Script: script, Dir: x.Job.Root}) // however it ends, await sees that
	}()
	s.process = p
	return nil
}

// await waits until the last request is done. It reports false if the runner ended, or the time ran out first.
func (s *server) await(ctx context.Context) bool {
	p := s.process
	ticker := time.NewTicker(serverPoll)
	defer ticker.Stop()
	for {
		if _, err := p.folder.Lstat(fmt.Sprint("done-", p.served)); err == nil {
			return true
		}
		if !s.x.deadline.IsZero() && time.Now().After(s.x.deadline) {
			s.x.Exit = timedOut
			return false
		}
		select {
		case <-ticker.C:
		case <-p.ended:
			return false
		case <-ctx.Done():
			return false
		}
	}
}

func (s *server) Run(ctx context.Context, chosen Choice, a Attempt, found *Results) error {
	p := s.process
	p.served++
	text, err := json.Marshal(request{a.Mutant, s.x.byPath(chosen), a.StopsEarly, a.Reordered})
	err = errors.Join(err, p.folder.WriteFile("next", text, 0o644), p.folder.Rename("next", fmt.Sprint("request-", p.served)))
	if err != nil {
		return fmt.Errorf("ask the runner for a run: %w", err)
	}
	if !s.await(ctx) {
		s.Close()
		s.x.Exit.Code = max(s.x.Exit.Code, 1)
	}
	s.x.readLogs(found)
	return nil
}

func (s *server) Close() {
	if p := s.process; p != nil {
		p.stop()
		<-p.ended
		_ = p.folder.Close()
		s.process = nil
	}
}
