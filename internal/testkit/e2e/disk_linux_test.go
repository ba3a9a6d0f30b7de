package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestWorkThatAFullDiskFailsGoesOnOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	onSmallDisk(t, 64, func(d smallDisk) {
		c := newCrew(newRepo(t, map[string]string{"README.md": "Notes.\n"}))
		c.env = append(c.env, "TMPDIR="+d.temp)
		var open atomic.Bool
		var waiting atomic.Int32
		held := func(script mt.Script, when func(mt.Turn) bool) mt.Script {
			return func(r *mt.Request) mt.Turn {
				turn := script(r)
				if when(turn) {
					waiting.Add(1)
					turn.Until = open.Load
				}
				return turn
			}
		}
		calls, ends := func(turn mt.Turn) bool { return len(turn.Calls) > 0 }, func(turn mt.Turn) bool { return len(turn.Calls) == 0 }
		c.cast(c.authors, "command", held(writesItsNote, calls))
		c.cast(c.authors, "proof", held(writesItsNote, ends))
		c.cast(c.authors, "commit", writesItsNote)
		c.cast(c.reviewers, "commit", held(func(*mt.Request) mt.Turn { return verdict("approve") }, calls))
		backlog := c.read(c.backlog(note(c, "lane")))
		c.cast(c.authors, "lane", held(writesItsNote, ends))
		a := c.serving("--check", `cat *.md > "$TMPDIR/all"`, "--merge", "local")
		ids := map[string]string{}
		for _, name := range []string{"command", "proof", "commit"} {
			ids[name] = a.submit(name + ": Add it")
		}
		loop := a.try("POST", "/v1/loops", object("backlog", backlog)).header.Get("Location")
		c.eventually("all wait for the model", func() bool { return waiting.Load() == 4 })

		free := d.fill()
		contains(t, a.call(http.StatusServiceUnavailable, "POST", "/v1/runs", object("task", "late")), "disk_full", "free some space")
		open.Store(true)
		for _, id := range ids {
			c.eventually("run "+id+" is put aside", func() bool { return a.run(id).Status != event.Running || a.run(id).Cause == event.CauseQueued })
		}
		contains(t, a.process.all(), "the disk is full")
		a.call(http.StatusServiceUnavailable, "POST", "/v1/runs", object("task", "later"))
		free()
		// What fails just after may still be the full disk's doing.
		a.call(http.StatusServiceUnavailable, "POST", "/v1/runs", object("task", "latest", "model", "unknown/model"))

		for name, id := range ids {
			equal(t, "the status of "+name, a.outcome(id).Status, event.Succeeded)
			equal(t, "its work", c.git("show", "tenon/"+id+":"+name+".md"), name+"\n")
			equal(t, "its proofs", len(bodies[*event.ProofFinished](a.follow("/v1/runs/"+id, 0, nil))), 1)
		}
		a.follow(loop, 0, nil)
		equal(t, "the lanes", states(c.board()), map[string]string{"lane": "merged"})
		c.eventually("only the three have worktrees", func() bool { return len(globbed(c.state()+"/worktrees/*")) == 3 })
	})
}

// smallDisk is a file system in memory that holds the test's temp folders, and so its rigs.
type smallDisk struct {
	t *testing.T
	// temp is for the TMPDIR of the product.
	dir, temp string
}

const diskVariable = "TENON_TEST_DISK"

// onSmallDisk starts the test again in user and mount namespaces of its own, and runs the body there.
// That process also adopts whatever the product's processes orphan.
func onSmallDisk(t *testing.T, megabytes int, body func(smallDisk)) {
	if dir := os.Getenv(diskVariable); dir != "" {
		d := smallDisk{t, dir, filepath.Join(dir, "t")}
		err := errors.Join(unix.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)),
			os.Mkdir(d.temp, 0o700), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), os.Setenv("TMPDIR", dir))
		if err != nil {
			t.Fatal(err)
		}
		body(d)
		return
	}
	again := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run", "^"+t.Name()+"$", "-test.v")
	again.Env = append(os.Environ(), diskVariable+"="+shortTempDir(&rig{TB: t}), "TENON_TEST_BINARY="+binary)
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGKILL,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	again.Stdout, again.Stderr = t.Output(), t.Output()
	if err := again.Start(); err != nil && os.Getenv("CI") != "true" {
		t.Skipf("this system has no user namespaces: %v", err)
	}
	if err := again.Wait(); err != nil {
		t.Fatal(err)
	}
}

// fill returns once no byte is left, and goes on taking what others give back until free is called.
func (d smallDisk) fill() (free func()) {
	file, err := os.Create(filepath.Join(d.dir, "filler"))
	if err != nil {
		d.t.Fatal(err)
	}
	block := make([]byte, 1<<20)
	topUp := func() {
		var err error
		for err == nil {
			_, err = file.Write(block)
		}
		if !errors.Is(err, syscall.ENOSPC) {
			d.t.Error(err)
		}
	}
	topUp()
	var freed atomic.Bool
	var filler sync.WaitGroup
	filler.Go(func() {
		for ; !freed.Load(); time.Sleep(50 * time.Millisecond) {
			topUp()
		}
	})
	return func() {
		freed.Store(true)
		filler.Wait()
		if err := errors.Join(file.Close(), os.Remove(file.Name())); err != nil {
			d.t.Error(err)
		}
	}
}

// processesBeside lists the server's children, ended or not, and the living orphans of any server.
func (d smallDisk) processesBeside(server int) (found []string) {
	for _, dir := range globbed("/proc/[0-9]*") {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		stat := statOf(pid)
		if len(stat) == 0 || pid == server {
			continue
		}
		if parent, _ := strconv.Atoi(stat[statParent]); parent == server || parent == os.Getpid() && stat[statState] != "Z" {
			command, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, fmt.Sprint(pid, " ", strings.ReplaceAll(string(command), "\x00", " ")))
		}
	}
	return found
}

// tempFiles lists all but the folder that holds the sandboxes' own.
func (d smallDisk) tempFiles() []string {
	parent := filepath.Join(d.temp, "tenon-0")
	return append(globbed(parent+"/*"), slices.DeleteFunc(globbed(d.temp+"/*"), func(path string) bool { return path == parent })...)
}

func globbed(pattern string) []string {
	found, _ := filepath.Glob(pattern) // the patterns are well formed
	return found
}
