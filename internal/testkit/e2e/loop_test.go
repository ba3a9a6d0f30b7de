//go:build unix

package e2e

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestTheSlugExampleGoesFromItsSRDToAJudgedChange(t *testing.T) {
	t.Parallel()
	const srd = "docs/specs/software-requirements/srd001-slug.yaml"
	const right = "package slug\n\nimport (\n\t\"strings\"\n\t\"unicode\"\n)\n\nfunc Make(title string) string {\n" +
		"\treturn strings.Join(strings.FieldsFunc(strings.ToLower(title), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), \"-\")\n}\n"
	const wrong = "package slug\n\nimport \"strings\"\n\nfunc Make(title string) string {\n\treturn strings.NewReplacer(\",\", \"\", \" \", \"-\").Replace(strings.ToLower(title))\n}\n"
	r := newRepo(t, nil)
	r.must(os.CopyFS(r.dir, os.DirFS("../../../examples/slug")))
	r.commit()
	c := newCrew(r)
	writes := func(code string) mt.Script { return does("cat > slug.go <<'END'\n" + code + "END") }
	// The reviewer tries the criterion that no test checks.
	judge := func(r *mt.Request) mt.Turn {
		switch results := r.LastResults(); {
		case !strings.Contains(r.Text(), `Make("a/b") is "a-b"`):
			return verdict("block")
		case len(results) == 0:
			return bash(`printf 'package slug\n\nimport "fmt"\n\nfunc ExampleMake() {\n\tfmt.Println(Make("a/b"))\n\t// Output: a-b\n}\n' > x_test.go; go test`)
		case results[0].Failed:
			return verdict("block", "findings", []map[string]any{{"severity": "P1", "note": "AC2 is not met"}})
		}
		return verdict("approve")
	}
	c.cast(c.reviewers, "id", judge)
	c.cast(c.authors, "id", writes(right))
	c.tenon(0, "run", "--task-file", srd).says("succeeded, proven")

	lacks(t, c.tenon(0, "run", "--task-file", srd, "--blueprint", "critic").says("succeeded, proven", "approve").all(), "tenon undo")
	c.tenon(2, "undo", c.receipt().Run).says("nothing to undo")
	c.write("slug.go", wrong)
	c.tenon(1, "run", "--task-file", srd, "--blueprint", "critic").says("AC2 is not met")
	c.git("stash")
	c.tenon(2, "run", "--task-file", srd, "--blueprint", "critic").says("no change")

	c.plans(func(*mt.Request) mt.Turn {
		return mt.Use("plan", "tasks", []map[string]any{{"id": "slug", "title": "Make slugs", "spec": "Write Make.", "paths": []string{"slug.go", "slug_test.go"}}})
	})
	c.cast(c.reviewers, "slug", judge)
	c.cast(c.authors, "slug", writes(wrong))
	c.tenon(1, "loop", "--srd", ".", "--merge", "local").says("the reviewer blocked")
	c.cast(c.authors, "slug", writes(right))
	c.tenon(0, "respond", "slug", "Meet AC2 too.").says("1 merged", "srd001-slug-R1.2")
	equal(t, "the trace", c.board().Requirements[1], event.Trace{
		Requirement: "srd001-slug-R1.2", Done: true, Tasks: []string{"slug"}, Commits: strings.Fields(c.git("rev-parse", "main")), Tests: []string{"TestMake"},
	})
	equal(t, "the checkout", c.read("slug.go"), right)
}

// twelveTasks sets up a backlog with each thing that can happen to a lane, and returns the command that works it.
func twelveTasks(c *crew, lock string) []string {
	c.cast(c.authors, "left", does(`sed -i.bak 's/return 1/return 2/' base/base.go; rm base/*.bak; `+addTest("base", "TestTwo", "Value() == 2")))
	c.cast(c.authors, "right", after(c.onMain("base/testtwo_test.go"), does(addPackage("right", 1)+"; "+addTest("right", "TestSum", "Value()+base.Value() == 2"),
		"has moved on", addTest("right", "TestSum", "Value()+base.Value() == 3"))))
	c.cast(c.authors, "stacked", does("test -f first/first.go && "+addPackage("stacked", 1)))
	c.cast(c.authors, "overlap", does(`mkdir -p first; printf 'package first\n\nfunc More() int { return Value() + 1 }\n' > first/more.go; `+addTest("first", "TestMore", "More() == 2")))
	c.cast(c.authors, "revised", does(addPackage("revised", 1), "Make it 7.", addPackage("revised", 7)))
	c.cast(c.reviewers, "revised", func(r *mt.Request) mt.Turn {
		if strings.Contains(r.Text(), "return 7") {
			return verdict("approve")
		}
		return verdict("request_changes", "findings", []map[string]any{{"severity": "P1", "note": "Make it 7."}})
	})
	c.cast(c.reviewers, "harmful", func(*mt.Request) mt.Turn { return verdict("block") })
	c.cast(c.authors, "stray", does(addPackage("stray", 1)+"; echo oops > stray.txt", "You changed stray.txt", "rm -f stray.txt"))
	c.cast(c.authors, "dies", func(r *mt.Request) mt.Turn {
		if turn := does(addPackage("dies", 1))(r); len(turn.Calls) > 0 {
			return turn
		}
		return mt.Fail(mt.BadRequest)
	})
	return []string{"loop", "--merge", "local", "--json", "--backlog", c.backlog(
		"left|paths: base/", "right", "first", "stacked|needs: first", "overlap|paths: first/more.go, first/testmore_test.go",
		"locka|lock: "+lock, "lockb|lock: "+lock, "revised", "harmful", "orphan|needs: harmful", "stray", "dies",
	)}
}

func (c *crew) twelveEndedRight(lock string) {
	c.Helper()
	want := map[string]string{"harmful": "blocked:review", "orphan": "skipped:needs"}
	subjects := []string{"Work"}
	for id := range strings.FieldsSeq("left right first stacked overlap locka lockb revised stray dies") {
		want[id], subjects = "merged", append(subjects, "Add "+id)
	}
	equal(c, "the lanes", states(c.board()), want)
	equal(c, "the commits of main", slices.Sorted(strings.Lines(c.git("log", "--format=%s", "main"))), slices.Sorted(strings.Lines(strings.Join(subjects, "\n")+"\n")))
	equal(c, "branches, status", []string{c.git("branch", "--format=%(refname:short)"), c.git("status", "--porcelain")}, []string{"main\ntenon/harmful\n", ""})
	contains(c, c.read("revised/revised.go"), "return 7")
	contains(c, c.read("right/testsum_test.go"), "== 3")
	equal(c, "the stray file, the blocked work", []bool{c.exists("stray.txt"), c.exists("harmful")}, []bool{false, false})
	contains(c, c.tenon(0, "diff", c.board().Lanes[8].Run).stdout.String(), "+package harmful")
	c.mainWasAlwaysGreen()
	c.leftNoLock(lock)
}

func (c *crew) leftNoLock(lock string) {
	c.Helper()
	free, err := flock.New(lockPath(c, lock)).TryRLock()
	equal(c, "the lock is free", free && err == nil, true)
	c.must(fs.WalkDir(os.DirFS(c.path(".git")), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lock") || strings.HasSuffix(path, "/locked") {
			c.Errorf("git's %s is left", path)
		}
		return err
	}))
}

func lockPath(t testing.TB, lock string) string {
	path := "/tmp/tenon-named-" + lock + ".lock"
	t.Cleanup(func() { os.Remove(path) })
	return path
}

func newLock() string {
	_, word := stubborn()
	return word
}

func TestALoopOfTwelveTasksEndsWithEachInItsState(t *testing.T) {
	t.Parallel()
	c, lock := newCrew(newRepo(t, baseModule)), newLock()
	p := c.command(twelveTasks(c, lock)...)
	events := parseEvents(t, p.startFor(15*time.Minute).exits(1).stdout.String())
	c.twelveEndedRight(lock)
	equal(t, "the last event's lanes", events[len(events)-1].Body.(*event.LoopEnded).Lanes, c.board().Lanes)

	var handovers []string
	for _, h := range bodies[*event.LaneHandedOver](events) {
		handovers = append(handovers, h.Lane+":"+string(h.Why))
	}
	equal(t, "handovers", handovers, []string{"right:rebase", "dies:salvage"})
	at := func(kind, lane string) int {
		return slices.IndexFunc(events, func(e event.Event) bool {
			text, _ := e.MarshalJSON()
			return e.Body.Type() == kind && strings.Contains(string(text), `"lane":"`+lane+`"`)
		})
	}
	for later, earlier := range map[string]string{"stacked": "first", "overlap": "first", "lockb": "locka"} {
		equal(t, later+" waited for "+earlier, at("lane.started", later) > at("lane.ended", earlier), true)
	}
	c.tenon(0, "inbox").says("D-1 blocks harmful", "the reviewer blocked")
	c.tenon(0, "board", "--handoff", "--retro").says("Branch tenon/harmful is at", "orphan (Add orphan): skipped", "the review said request_changes", "You changed stray.txt", "it did not fit main")
}

// sixNotes is a backlog that is quick to prove. It returns the command that works it, and the check of its end.
func sixNotes(t *testing.T, lock string) (*crew, []string, func()) {
	c := newCrew(newRepo(t, map[string]string{"README.md": "Notes.\n"}))
	tasks := []string{note(c, "a"), note(c, "b", "needs: a"), note(c, "c", "lock: "+lock), note(c, "d", "lock: "+lock), note(c, "e"), note(c, "f")}
	for _, id := range strings.Split("abcdef", "") {
		c.cast(c.authors, id, does("echo lane > "+id+".md"))
	}
	c.cast(c.reviewers, "f", func(*mt.Request) mt.Turn { return verdict("block") })
	return c, []string{"loop", "--merge", "local", "--json", "--check", "cat README.md", "--backlog", c.backlog(tasks...)}, func() {
		equal(t, "the commits of main", slices.Sorted(strings.FieldsSeq(c.git("log", "--format=%s", "main"))), strings.Fields("Add Add Add Add Add Work a b c d e"))
		equal(t, "branches, status", []string{c.git("branch", "--format=%(refname:short)"), c.git("status", "--porcelain")}, []string{"main\ntenon/f\n", ""})
		equal(t, "the blocked lane", states(c.board())["f"], "blocked:review")
		c.leftNoLock(lock)
	}
}

// The sample kills a loop of notes, and the full size the loop of twelve tasks.
func TestALoopSurvivesKillsAtRandomMoments(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(2026, 5))
	kills, loops, caught := 0, 0, map[string]int{}
	for ; kills < sized(20, 50) && !t.Failed(); loops++ {
		lock := newLock()
		c, args, endedRight := sixNotes(t, lock)
		if sized(0, 1) == 1 {
			c = newCrew(newRepo(t, baseModule))
			args, endedRight = twelveTasks(c, lock), func() { c.twelveEndedRight(lock) }
		}
		for ; ; kills++ {
			// A kill comes soon after one of the loop's events, so that every kind of step is met on a machine of any speed.
			p, events, delay := c.command(args...).startFor(15*time.Minute), 2+random.IntN(3), time.Duration(random.IntN(120))*time.Millisecond
			done := make(chan struct{})
			go func() { _ = p.Wait(); close(done) }()
			killAfter(p, done, events, delay, kills < sized(20, 50))
			<-done
			if p.ProcessState.ExitCode() == 1 {
				break
			} else if p.ProcessState.ExitCode() != -1 {
				t.Fatalf("exit code %d after %d kills:\n%s", p.ProcessState.ExitCode(), kills, tailOf(p.all()))
			}
			stored := c.loopEvents()
			caught[stored[len(stored)-1].Body.Type()]++
			args = []string{"resume", "last", "--json"}
		}
		endedRight()
		c.tenon(0, "loop", "--check", "true", "--backlog", c.backlog(note(c, "extra")))
	}
	t.Logf("%d kills over %d loops; the last stored event was: %v", kills, loops, caught)
}

func killAfter(p *process, done <-chan struct{}, events int, delay time.Duration, wanted bool) {
	for wanted && strings.Count(p.stdout.String(), "\n") < events {
		select {
		case <-done:
			return
		case <-time.After(time.Millisecond):
		}
	}
	if wanted {
		time.Sleep(delay)
		_ = p.Process.Kill()
	}
}
