package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// A state folder names its projects and worktrees by absolute path, so a stored one is unpacked where it was written.
const storedHome = "/tmp/tenon-stored-release"

// storedRig returns a rig in an empty storedHome, which is its own until the test ends.
func storedRig(t *testing.T) *rig {
	r := newRig(t, nil)
	lock := flock.New(storedHome+".lock", flock.SetFlag(os.O_CREATE|os.O_RDONLY), flock.SetPermissions(0o644))
	r.must(lock.Lock())
	remove := func() { _ = exec.Command("sh", "-c", `chmod -R u+w "$0"; rm -rf "$0"`, storedHome).Run() }
	t.Cleanup(func() {
		remove()
		lock.Close()
	})
	remove()
	r.home = filepath.Join(storedHome, "home")
	r.must(os.MkdirAll(r.home, 0o700))
	r.env = append(r.env, "HOME="+r.home, "TENON_HOME="+r.state())
	return r
}

func (r *rig) enter(project string) { r.dir = filepath.Join(storedHome, project) }

// TestWriteAStore makes the archive for a release: set TENON_TEST_BINARY to its binary, and TENON_TEST_WRITE_STORE to the file.
func TestWriteAStore(t *testing.T) {
	archive := os.Getenv("TENON_TEST_WRITE_STORE")
	if archive == "" {
		t.Skip("TENON_TEST_WRITE_STORE is not set")
	}
	c := newCrew(storedRig(t))
	var waiting atomic.Int32
	hangs := func(script mt.Script) mt.Script {
		return func(req *mt.Request) mt.Turn {
			if len(req.LastResults()) == 0 {
				return script(req)
			}
			waiting.Add(1)
			return mt.Turn{Text: "Too late.", Until: func() bool { return false }}
		}
	}
	c.cast(c.authors, "solo", hangs(does(addPackage("solo", 1)+"; echo changed >> notes.txt; echo changed > local.db")))
	c.cast(c.authors, "two", hangs(does(addPackage("two", 1))))
	for i, args := range [][]string{{"run", "solo: Add solo."}, {"loop", "--merge", "local", "--backlog", c.backlog("one", "two|needs: one", "three|needs: two")}} {
		c.enter(args[0])
		for name, content := range baseModule {
			c.write(name, content)
		}
		c.write("notes.txt", "committed\n")
		c.write(".gitignore", "local.db\n")
		c.git("init", "-q", "-b", "main", "--template=")
		c.commit()
		c.write("local.db", "ignored\n")
		p := c.command(args...).start()
		c.eventually("the model is asked again", func() bool { return int(waiting.Load()) > i })
		c.eventually("the change is recorded", func() bool { return len(c.receipt().Files) > 0 })
		c.must(p.Process.Kill())
		_ = p.Wait()
	}
	if out, err := exec.Command("tar", "-czf", archive, "--owner=0", "--group=0", "--numeric-owner", "-C", storedHome, ".").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestTheStoreOfEachReleaseOpensResumesAndUndoes(t *testing.T) {
	t.Parallel()
	need(t, "tar")
	archives, _ := filepath.Glob("testdata/releases/*.tar.gz")
	if len(archives) == 0 {
		t.Fatal("there is no stored release")
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			c := newCrew(storedRig(t))
			if out, err := exec.Command("tar", "-xzf", archive, "--no-same-owner", "-C", storedHome).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			c.enter("run")
			c.tenon(0, "gc", "--older-than", "36500d") // it removes no run, and every object that none needs
			resumeAndUndoTheRun(c)
			resumeTheLoop(c)
		})
	}
}

func resumeAndUndoTheRun(c *crew) {
	c.enter("run")
	equal(c, "the killed run's status", c.receipt().Status, event.Interrupted)
	c.tenon(0, "diff", "last").says("+changed", "solo/solo.go")
	c.tenon(0, "resume", "last")
	equal(c, "the verdict", c.receipt().Proof.Verdict, event.Proven)
	equal(c, "the author's requests since the kill", len(c.requestsOf("solo", false)), 1)

	c.tenon(0, "undo", "last")
	equal(c, "git's status after the undo", c.git("status", "--porcelain"), "")
	equal(c, "the ignored file after the undo", c.read("local.db"), "ignored\n")
}

func resumeTheLoop(c *crew) {
	c.enter("loop")
	before := c.board()
	equal(c, "the killed loop's lanes", states(before), map[string]string{"one": "merged", "two": "working", "three": "pending"})
	c.tenon(0, "resume", before.Loop)
	after := c.board()
	equal(c, "the lanes", states(after), map[string]string{"one": "merged", "two": "merged", "three": "merged"})
	equal(c, "the run of the lane that was cut off", after.Lanes[1].Run, before.Lanes[1].Run)
	equal(c, "the commits on main", len(strings.Fields(c.git("rev-list", "main"))), 4)
	c.mainWasAlwaysGreen()
}
