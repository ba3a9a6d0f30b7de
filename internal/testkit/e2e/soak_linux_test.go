package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// TestSoak runs only with TENON_SOAK set: to 1 for 20 minutes, or to a length. TENON_SOAK_SEED picks other faults.
//
// Runs and loops arrive throughout, the model often fails, and the disk fills up again and again. For the first two
// fifths the server is also killed. The last one then lives on, and is measured at rest, early and late.
func TestSoak(t *testing.T) {
	asked := os.Getenv("TENON_SOAK")
	if asked == "" {
		t.Skip("TENON_SOAK is not set")
	}
	length, err := time.ParseDuration(cmp.Or(map[string]string{"1": "20m"}[asked], asked))
	seed, seedErr := strconv.ParseUint(cmp.Or(os.Getenv("TENON_SOAK_SEED"), "1"), 10, 64)
	if err != nil || seedErr != nil {
		t.Fatal("set TENON_SOAK to 1 or a length such as 2m, and TENON_SOAK_SEED to a number")
	}
	onSmallDisk(t, 256+int(length.Minutes())*16, func(d smallDisk) {
		s := newSoak(t, d, seed, length)
		s.stream(length*4/10, s.kill, s.fillDisk, s.kill, s.killOnFullDisk)
		s.stream(length/10, s.fillDisk)
		early := s.settle()
		s.stream(length/2, s.fillDisk)
		late := s.settle()
		t.Logf("early: %v", early)
		t.Logf("late:  %v", late)
		s.checkLeaks(early, late)
		s.checkWork()
	})
}

type soak struct {
	*rig
	disk smallDisk
	seed uint64
	// dice belong to the goroutine of the test.
	dice    *rand.Rand
	current atomic.Pointer[api]
	clients sync.WaitGroup
	names   atomic.Int64
	looping atomic.Bool

	mu           sync.Mutex
	jobs         []*job
	kills, fills int
	refusals     map[string]int
}

// job is an accepted run or loop, with the notes that it must write and the events that a reader saw as they came.
type job struct {
	path  string
	notes []string
	seen  []event.Event
}

func newSoak(t *testing.T, d smallDisk, seed uint64, length time.Duration) *soak {
	s := &soak{rig: newRepo(t, map[string]string{"README.md": "Notes.\n"}), disk: d, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), refusals: map[string]int{}}
	s.env, s.serverLife = append(s.env, "TMPDIR="+d.temp), 2*length
	dice := rand.New(rand.NewPCG(seed, 1))
	s.reviewsBy(unreliable(dice, func(*mt.Request) mt.Turn { return verdict("approve") }))
	s.serve(mt.Anthropic, mt.Options{Discard: true}, unreliable(dice, writesItsNote))
	s.start()
	return s
}

func (s *soak) start() {
	s.current.Store(s.serving("--check", `cat *.md > "$TMPDIR/all"`, "--merge", "local", "--idle-timeout", "6s", "--max-rate", "100000"))
}

// writesItsNote tries until its command has worked.
func writesItsNote(r *mt.Request) mt.Turn {
	if strings.Contains(r.Text(), "note-is-written") {
		return mt.Say("Done.")
	}
	return bash(fmt.Sprintf("echo %[1]s > %[1]s.md && echo note-is-written", taskOf(r)))
}

// unreliable spoils one answer in eight, and is now and then slow enough for a sandbox to be given back.
func unreliable(dice *rand.Rand, script mt.Script) mt.Script {
	kinds := []mt.FaultKind{mt.RateLimited, mt.Overloaded, mt.ServerError, mt.StreamError, mt.CutStream, mt.Stall, mt.KeepAlives, mt.DropConnection}
	return func(r *mt.Request) mt.Turn {
		turn := script(r)
		turn.Delay = time.Duration(dice.IntN(500)) * time.Millisecond
		switch dice.IntN(16) {
		case 0, 1:
			turn.Fault = &mt.Fault{Kind: kinds[dice.IntN(len(kinds))], RetryAfter: time.Second}
		case 2:
			turn.Delay = 4 * time.Second
		}
		return turn
	}
}

// stream sends a run every two seconds and a loop every thirty. About every fifteen, the next of the troubles strikes.
func (s *soak) stream(length time.Duration, troubles ...func()) {
	over := make(chan struct{})
	defer close(over)
	s.clients.Go(func() {
		for n := 0; ; n++ {
			if n%15 == 0 && s.looping.CompareAndSwap(false, true) {
				s.clients.Go(s.sendLoop)
			}
			s.clients.Go(s.sendRun)
			select {
			case <-over:
				return
			case <-time.After(2 * time.Second):
			}
		}
	})
	for n, end := 0, time.Now().Add(length); time.Now().Before(end) && !s.Failed(); n++ {
		time.Sleep(min(time.Until(end), s.between(5*time.Second, 15*time.Second)))
		troubles[n%len(troubles)]()
	}
}

func (s *soak) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.dice.Int64N(int64(most-least)))
}

func (s *soak) kill() {
	s.kills++
	s.current.Load().kill()
	s.start()
}

func (s *soak) fillDisk() {
	defer s.disk.fill()()
	s.fills++
	time.Sleep(s.between(3*time.Second, 8*time.Second))
}

func (s *soak) killOnFullDisk() {
	free := s.disk.fill()
	s.kills, s.fills = s.kills+1, s.fills+1
	time.Sleep(s.between(time.Second, 4*time.Second))
	s.current.Load().kill()
	free()
	s.start()
}

func (s *soak) newNote() string { return fmt.Sprint("n", s.names.Add(1)) }

func (s *soak) sendRun() {
	note := s.newNote()
	s.send("/v1/runs", object("task", note+": Add it"), note)
}

func (s *soak) sendLoop() {
	defer s.looping.Store(false)
	notes, backlog := []string{s.newNote(), s.newNote()}, ""
	for _, note := range notes {
		backlog += fmt.Sprintf("## %[1]s: Add it\npaths: %[1]s.md\nkind: docs\n\nWrite it.\n\n", note)
	}
	s.send("/v1/loops", object("backlog", backlog), notes...)
}

// send asks until the work is accepted, and reads its events until it has ended.
func (s *soak) send(route, body string, notes ...string) {
	j := &job{notes: notes}
	s.keepTrying(route+" accepts "+notes[0], func(a *api) bool {
		got := a.try("POST", route, body, "Idempotency-Key", notes[0])
		j.path = got.header.Get("Location")
		switch got.code {
		case 0, http.StatusAccepted:
		case http.StatusServiceUnavailable, http.StatusConflict:
			s.mu.Lock()
			defer s.mu.Unlock()
			s.refusals[decoded[struct{ Code string }](a, got.body).Code]++
		default:
			s.Errorf("POST %s: %d %s", route, got.code, got.body)
		}
		return j.path != ""
	})
	s.keepTrying(j.path+" ends", func(a *api) bool {
		j.seen = append(j.seen, a.follow(j.path, int64(len(j.seen)), nil)...)
		return len(j.seen) > 0 && strings.HasSuffix(j.seen[len(j.seen)-1].Body.Type(), filepath.Base(route[:len(route)-1])+".ended")
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, j)
}

func (s *soak) keepTrying(what string, done func(*api) bool) {
	late := time.AfterFunc(2*patience, func() {
		a := s.current.Load()
		s.Errorf("gave up waiting until %s\n%s", what, tailOf(a.process.all()))
		_ = a.process.Process.Kill() // which ends the streams
	})
	defer late.Stop()
	for !done(s.current.Load()) && !s.Failed() {
		time.Sleep(time.Second)
	}
}

// restingState is what a server holds when it has no work.
type restingState struct {
	usage
	jobs                 int
	liveHeap, goroutines float64
	processes, temp      []string
}

func (r restingState) String() string {
	return fmt.Sprintf("after %d runs and loops: %.1f MB resident, %.2f MB of live heap, %.0f goroutines, %.0f threads, %d descriptors (%d sockets), %d other processes, %d temp folders",
		r.jobs, r.resident/1e6, r.liveHeap/1e6, r.goroutines, r.threads, r.descriptors, r.sockets, len(r.processes), len(r.temp))
}

func (s *soak) settle() restingState {
	s.clients.Wait()
	if s.Failed() {
		s.Fatal(tailOf(s.current.Load().process.all()))
	}
	a := s.current.Load()
	a.client.CloseIdleConnections()
	s.eventually("no run is at work", func() bool { return a.metric("tenon_runs_active") == 0 })
	time.Sleep(3 * time.Second)
	// Asking makes garbage, and three collections empty the pools.
	const collections = "go_gc_duration_seconds_count"
	until := a.metric(collections) + 3
	s.eventually("the garbage is collected", func() bool { return a.metric(collections) >= until })
	state := restingState{jobs: len(s.jobs), liveHeap: a.liveHeap(), goroutines: a.metric("go_goroutines"), usage: usageOf(a.process)}
	state.processes, state.temp = s.disk.processesBeside(a.process.Process.Pid), s.disk.tempFiles()
	return state
}

// checkLeaks allows for what is bounded by design: the pools of connections, and the receipts of 256 runs.
func (s *soak) checkLeaks(early, late restingState) {
	equal(s, "processes left", append(early.processes, late.processes...), nil)
	equal(s, "temp folders left", late.temp, nil)
	const idleConnections, journalFiles, goroutinesOfAConnection = 16, 2 * 3, 2
	for _, c := range []struct {
		what               string
		early, late, slack float64
	}{
		{"files", float64(early.descriptors - early.sockets), float64(late.descriptors - late.sockets), journalFiles},
		{"sockets", float64(early.sockets), float64(late.sockets), idleConnections},
		{"goroutines", early.goroutines - goroutinesOfAConnection*float64(early.sockets), late.goroutines - goroutinesOfAConnection*float64(late.sockets), 3},
		{"bytes of live heap", early.liveHeap, late.liveHeap, 1.5e6},
		{"resident bytes", early.resident, late.resident, 15e6},
	} {
		if c.late > c.early+c.slack {
			s.Errorf("%s grew from %.0f to %.0f", c.what, c.early, c.late)
		}
	}
}

func (s *soak) checkWork() {
	var all []event.Event
	for _, j := range s.jobs {
		id, branch := filepath.Base(j.path), "main"
		equal(s, "the events of "+id, parseEvents(s, s.tenon(0, "logs", id, "--json").stdout.String()), j.seen)
		all = append(all, j.seen...)
		switch end := j.seen[len(j.seen)-1].Body.(type) {
		case *event.RunEnded:
			branch = "tenon/" + id
			if end.Status != event.Succeeded || end.Receipt.Proof.Verdict != event.Clean {
				s.Errorf("run %s: %+v\n%s", id, end.Outcome, s.tenon(0, "logs", id).all())
				continue
			}
			equal(s, "the files of "+id, end.Receipt.Files, []string{j.notes[0] + ".md"})
		case *event.LoopEnded:
			if want := map[string]string{j.notes[0]: "merged", j.notes[1]: "merged"}; fmt.Sprint(states(end.LoopReport)) != fmt.Sprint(want) {
				s.Errorf("loop %s: %v\n%s", id, states(end.LoopReport), s.tenon(0, "logs", id).all())
				continue
			}
		}
		for _, note := range j.notes {
			equal(s, "the note of "+id, s.git("show", branch+":"+note+".md"), note+"\n")
		}
	}
	runs, loops, stored := len(bodies[*event.RunStarted](all)), len(bodies[*event.LoopStarted](all)), 0
	for _, receipt := range s.runs() {
		if receipt.Loop == "" {
			stored++
		}
	}
	equal(s, "runs in the journal", stored, runs)
	equal(s, "the user's checkout", s.git("status", "--porcelain"), "")
	s.git("fsck", "--no-dangling")
	faults, resumed := len(bodies[*event.ModelFailed](all)), len(bodies[*event.RunResumed](all))
	s.Logf("seed %d: %d runs, %d loops, %d events; %d provider faults, %d kills, %d full disks; %d resumes; refusals: %v; worktrees of no run: %d",
		s.seed, runs, loops, len(all), faults, s.kills, s.fills, resumed, s.refusals, s.strayWorktrees())
	if faults == 0 || resumed == 0 || s.refusals["disk_full"] == 0 {
		s.Error("some kind of trouble never struck; soak for longer")
	}
}

func (s *soak) strayWorktrees() (strays int) {
	known := map[string]bool{}
	for _, receipt := range s.runs() {
		known[receipt.Run] = true
	}
	for _, home := range globbed(s.state() + "/worktrees/*") {
		if !known[filepath.Base(home)] {
			strays++
		}
	}
	return strays
}
