//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const killSteps = 8

var replyMark = regexp.MustCompile(`step (\d+) reply (\d+)\.`)

// survivor plays a model that numbers each reply and each command, and redoes a step that was interrupted.
type survivor struct {
	mu      sync.Mutex
	replies int
	// after lists, for each work request, the reply that it followed.
	after []int
}

func (s *survivor) play(req *mt.Request) mt.Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isSummary(req) {
		return mt.Say("Earlier steps are done.")
	}
	step, previous := 0, 0
	if marks := replyMark.FindAllStringSubmatch(req.Text(), -1); len(marks) > 0 {
		step, _ = strconv.Atoi(marks[len(marks)-1][1])
		previous, _ = strconv.Atoi(marks[len(marks)-1][2])
	}
	if !slices.ContainsFunc(req.LastResults(), func(r event.Result) bool { return strings.HasPrefix(r.Text, "Interrupted") }) {
		step++
	}
	s.replies++
	s.after = append(s.after, previous)
	turn := mt.Turn{Text: strings.Repeat("Thinking aloud. ", 200) + fmt.Sprintf("step %d reply %d.", step, s.replies), Delay: 2 * time.Millisecond}
	if step <= killSteps {
		turn.Calls = slices.Concat(
			bash(fmt.Sprintf("echo %d >> ran.log; sleep 0.01; echo %d > shell%[2]d", s.replies, step)).Calls,
			write(fmt.Sprint("tool", step), fmt.Sprintln(step)).Calls)
	}
	return turn
}

func TestKillsAtRandomMomentsLoseNothing(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2026, 9))
	span, kills, runs, caught := time.Duration(0), 0, 0, map[string]int{}
	for ; kills < sized(25, 200) && !t.Failed(); runs++ {
		r := newRepo(t, map[string]string{".gitignore": "ran.log\n"})
		model := new(survivor)
		r.serve(mt.Anthropic, mt.Options{AlwaysReason: true, Discard: true}, model.play)
		start := []string{"run", "Make the files.", "--blueprint", r.outside("b.toml", "[agent]\nextends = 'default'\n[context]\nmax_window = 8000\n")}
		if span == 0 {
			// The first run is left alone, to learn how long one takes.
			began := time.Now()
			r.tenon(0, start...)
			span = time.Since(began)
			continue
		}
		for args, life := start, span; ; life = span / 2 {
			p := r.command(args...).start()
			timer := time.AfterFunc(time.Duration(random.Int64N(int64(life))), func() { _ = p.Process.Kill() })
			_ = p.Wait()
			timer.Stop()
			if code := p.ProcessState.ExitCode(); code == 0 {
				break
			} else if code != -1 {
				t.Fatalf("exit code %d after %d kills:\n%s", code, kills, p.all())
			}
			kills++
			if len(r.runs()) == 0 {
				caught["nothing stored"]++
				continue
			}
			events := r.events()
			caught[events[len(events)-1].Body.Type()]++
			args = []string{"resume", "last"}
		}
		checkSurvival(r, model)
	}
	t.Logf("%d kills over %d runs; the last stored event was: %v", kills, runs, caught)
}

func checkSurvival(r *rig, model *survivor) {
	model.mu.Lock()
	defer model.mu.Unlock()
	var files []string
	for step := 1; step <= killSteps; step++ {
		for _, name := range []string{fmt.Sprint("shell", step), fmt.Sprint("tool", step)} {
			equal(r, name, r.read(name), fmt.Sprintln(step))
			files = append(files, name)
		}
	}
	slices.Sort(files)
	receipt := r.receipt()
	equal(r, "status", receipt.Status, event.Succeeded)
	equal(r, "files", receipt.Files, files)

	ran := strings.Fields(r.read("ran.log"))
	equal(r, "commands, with repeats removed", slices.Compact(slices.Sorted(slices.Values(ran))), slices.Sorted(slices.Values(ran)))

	// Once reply n is stored, the request that it answered must never come again.
	jobs, job := map[string]bool{}, ""
	for _, e := range r.events() {
		switch b := e.Body.(type) {
		case *event.ModelRequested:
			job = b.Job
			if jobs[job] || jobs["review"] {
				r.Errorf("a summary or the verdict was stored and then requested again, at event %d", e.Seq)
			}
		case *event.ModelReplied:
			if calls := b.Message.Calls(); b.Purpose == event.ForSummary || len(calls) > 0 && calls[0].Name == "verdict" {
				jobs[cmp.Or(job, "review")] = true
				continue
			}
			n, _ := strconv.Atoi(replyMark.FindStringSubmatch(b.Message.Text())[2])
			if slices.Contains(model.after[n:], model.after[n-1]) {
				r.Errorf("reply %d was stored and then requested again", n)
			}
		}
	}
	if len(jobs) < 2 {
		r.Error("the run needed no summary, so kills could not hit one")
	}
}
