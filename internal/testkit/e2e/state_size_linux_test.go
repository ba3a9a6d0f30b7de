package e2e

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/tenon/tenon/internal/git/workspace"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// noise returns bytes that do not compress, and that are the same for the same seed.
func noise(size int, seed ...any) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(sha256.Sum256(fmt.Appendln(nil, seed...))).Read(data) // it never fails
	return string(data)
}

// stateHoldsAtMost checks the state folder against the size of the distinct content that it has to keep.
func (r *rig) stateHoldsAtMost(when string, content int) {
	r.Helper()
	size := workspace.DiskUse(r.state())
	ratio := float64(size) / float64(content)
	r.Logf("%s: %.1f MB of state, %.2f times the content", when, float64(size)/1e6, ratio)
	if ratio > 1.3 {
		r.Errorf("%s the state has %d bytes for %d of content", when, size, content)
	}
}

func TestGCFreesTheIgnoredFilesOfTheRunsThatGo(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		runs, size := sized(4, 50), sized(2<<20, 7<<20)
		r := c.newRepo(t, map[string]string{"a.txt": "0\n", ".gitignore": "*.db\n"})
		var ids []string
		for run := range runs {
			for file := range 4 {
				r.write(fmt.Sprint(file, ".db"), noise(size, run, file))
			}
			command := fmt.Sprintf("echo %d > a.txt", run+1)
			if run == runs-1 {
				command += "; rm 0.db"
			}
			ids = append(ids, r.tidyUp([]string{command}).Run)
		}
		r.stateHoldsAtMost("before gc", runs*4*size)

		r.tenon(0, append([]string{"gc"}, ids[:runs-1]...)...)
		r.stateHoldsAtMost("after gc", 4*size)
		r.tenon(0, "diff", "last").says(fmt.Sprint("+", runs))
		r.tenon(0, "undo", "last")
		equal(t, "a.txt", r.read("a.txt"), fmt.Sprintln(runs-1))
		equal(t, "the ignored file is back", r.read("0.db") == noise(size, runs-1, 0), true)
	})
}

func TestTrackedBinariesAreKeptOnce(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		count, size := sized(3, 16), sized(5<<20, 32e6)
		r := newRig(t, map[string]string{"a.txt": "0\n"})
		for i := range count {
			r.write(fmt.Sprintf("assets/%d.bin", i), noise(size, i))
		}
		r.git("init", "-q", "-b", "main")
		r.git("config", "core.compression", "0")
		r.commit()
		c.apply(r)
		check := fmt.Sprintf("test $(cat assets/* | wc -c) = %d", count*size)
		for run := range 2 {
			r.model(edit("a.txt", fmt.Sprint(run), fmt.Sprint(run+1)), mt.Say("Done."))
			r.tenon(0, "run", "Count.", "--yes", "--check", check)
			r.stateHoldsAtMost("after a run", count*size)
		}
		r.tenon(0, "verify", "--check", check)
		r.stateHoldsAtMost("after verify", count*size)
	})
}

func TestGCBesideALiveRunFreesAllButWhatThatNeeds(t *testing.T) {
	t.Parallel()
	const size = 6 << 20
	r := newRepo(t, map[string]string{"a.txt": "0\n", ".gitignore": "*.db\n"})
	r.write("shared.db", noise(size, "shared"))
	r.write("old.db", noise(size, "old"))
	old := r.tidyUp([]string{"echo 1 > a.txt"}).Run
	r.must(os.Remove(r.path("old.db")))
	r.model(bash("rm shared.db; touch begun; until [ -e go ]; do sleep 0.05; done"), mt.Say("Done."))
	live := r.command(r.shellRun()...).start()
	r.eventually("the command has begun", func() bool { return r.exists("begun") })

	r.tenon(0, "gc", old)
	r.write("go", "")
	live.exits(0)
	r.stateHoldsAtMost("after gc", size)
	r.tenon(0, "undo", "last")
	equal(t, "the ignored file is back", r.read("shared.db") == noise(size, "shared"), true)
}

func TestManySmallFilesAreKeptOnceAndWorktreesLeaveNothing(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		const count, size = 400, 15_000
		r := newRig(t, map[string]string{"a.txt": "0\n"})
		for i := range count {
			r.write(fmt.Sprintf("src/%d.txt", i), hex.EncodeToString([]byte(noise(size/2, i))))
		}
		r.git("init", "-q", "-b", "main")
		r.git("config", "user.name", "test")
		r.git("config", "user.email", "test@example.com")
		r.commit()
		c.apply(r)
		r.model(edit("a.txt", "0", "1"), mt.Say("Done."))
		r.tenon(0, "run", "Count.", "--yes", "--check", "true")
		r.stateHoldsAtMost("after a run", count*size)
		stamps := r.inState("trees/*/stamps*")

		r.model(edit("a.txt", "0", "2"), mt.Say("Done."))
		r.tenon(0, "run", "Count.", "--yes", "--check", "true", "--worktree")
		r.git("branch", "merged", r.receipt().Worktree.Branch)
		r.tenon(0, "gc", "last")
		r.stateHoldsAtMost("after a worktree has gone", count*size)
		equal(t, "the caches of stamps", r.inState("trees/*/stamps*"), stamps)
	})
}
