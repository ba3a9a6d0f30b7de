package runner

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// maxMutantMemory bounds, in KiB, the memory of each process of an attempt. A broken loop may otherwise fill the machine's.
const maxMutantMemory = 4 << 20

// Attempt is one run of some tests in a Session.
type Attempt struct {
	// Mutant is the value of $TENON_MUTANT. Zero chooses none.
	Mutant int
	// Tests are run alone where the runner can do that. Nil means all.
	Tests []Test
	// StopsEarly allows the runner to stop at the first failure, and Reordered asks it for another order than its usual one.
	// Only a warm runner heeds them.
	StopsEarly, Reordered bool
	// Cold asks for a new process, as code that runs while its file is loaded needs.
	Cold bool
	// Timeout does not cover making the runner warm. Zero means the job's.
	Timeout time.Duration
}

// Warm runs tests without starting their runner anew. Its methods leave their exit and output in the Execution.
type Warm interface {
	// Ready builds or loads what the chosen tests need, and reports whether they can be run.
	Ready(ctx context.Context, chosen Choice) (bool, error)
	Run(ctx context.Context, chosen Choice, a Attempt, found *Results) error
	Close()
}

// Session runs a test check many times on one tree. It is not safe for concurrent use.
type Session struct {
	table Table
	job   Job
	// x and warm are nil if every attempt is cold.
	x    *Execution
	warm Warm
}

// Open starts a session. The job's selection says which units a warm runner loads; other tests are run cold.
func (t Table) Open(job Job) (*Session, error) {
	s := &Session{table: t, job: job}
	x := t.newExecution(job)
	c, isSole := x.soleCall()
	newWarm := t.Runner(c.Runner).Warm
	if !isSole || newWarm == nil || len(x.Calls) > 1 || job.Probed {
		return s, nil
	}
	var err error
	if x.scratch, err = os.MkdirTemp(job.Scratch, "session"); err != nil {
		return nil, fmt.Errorf("make a folder for the check's results: %w", err)
	}
	x.Place = job.place(x.scratch)
	if x.hooks, err = x.installHooks(); err != nil {
		return nil, fmt.Errorf("write the runners' hooks: %w", err)
	}
	x.limitsMemory = true
	s.x = x
	s.warm = newWarm(x, c)
	return s, nil
}

// Run makes an attempt. The check's Prepare runs only before the first.
func (s *Session) Run(ctx context.Context, a Attempt) (Result, error) {
	chosen := choose(Selection{Tests: a.Tests})
	if s.warm != nil && len(chosen) > 0 && s.job.Check.Prepare == "" && (!a.Cold || s.table.Runner(s.job.Check.Runner).StartsAfresh) {
		result, isDone, err := s.runWarm(ctx, chosen, a)
		if isDone || err != nil {
			return result, err
		}
	}
	job := s.job
	job.Select = Selection{Tests: a.Tests}
	job.Mutant = &a.Mutant
	if a.Timeout > 0 {
		job.Timeout = a.Timeout
	}
	started := time.Now()
	result, err := s.table.Run(ctx, job)
	result.Took = time.Since(started)
	if !result.Unprepared {
		s.job.Check.Prepare = ""
	}
	return result, err
}

// runWarm reports false if the attempt has to be run cold.
func (s *Session) runWarm(ctx context.Context, chosen Choice, a Attempt) (result Result, isDone bool, err error) {
	x := s.x
	x.StartOver()
	x.deadline = time.Time{}
	isReady, err := s.warm.Ready(ctx, chosen)
	if err != nil || !isReady {
		didNotBuild := x.Exit.Code != 0
		result = x.result()
		result.Broken = []Breakage{{Output: result.Output}}
		return result, didNotBuild, err
	}
	x.StartOver()
	started := time.Now()
	if a.Timeout > 0 {
		x.deadline = started.Add(a.Timeout)
	}
	found := s.table.newResults(x.Place)
	if err := s.warm.Run(ctx, chosen, a, found); err != nil {
		return Result{}, true, err
	}
	result = x.result()
	result.ByTest = true
	result.Narrowed = true
	result.Warm = true
	result.Tests, result.Broken = found.Sorted()
	result.Took = time.Since(started)
	return result, true, ctx.Err()
}

// Close ends whatever was kept warm.
func (s *Session) Close() {
	if s.warm != nil {
		s.warm.Close()
	}
	if s.x != nil {
		_ = os.RemoveAll(s.x.scratch)
	}
}

// mutantEnvironment returns the shell that chooses the job's mutant and turns its probes on.
func (x *Execution) mutantEnvironment() string {
	script := "unset TENON_MUTANT TENON_PROBES; "
	if x.Job.Mutant != nil {
		script += Export("TENON_MUTANT", strconv.Itoa(*x.Job.Mutant))
	}
	if x.Job.Mutant != nil || x.limitsMemory {
		script += fmt.Sprintf("ulimit -d %d 2>/dev/null; ", maxMutantMemory)
	}
	if x.Job.Probed {
		script += Export("TENON_PROBES", x.probesFile())
	}
	return script
}

// ExecuteReading is like Execute, and gives each line of output to read.
func (x *Execution) ExecuteReading(ctx context.Context, script string, read func(line string)) error {
	out := &lineWriter{each: read}
	exit, err := x.shell(ctx, script, out, out)
	out.flush()
	x.Exit = exit
	return err
}

// timedOut is how a command ends that outlasted its limit.
var timedOut = proc.Exit{Code: proc.TimeoutCode, TimedOut: true}
