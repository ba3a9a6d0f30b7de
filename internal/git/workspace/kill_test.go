package workspace

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

const (
	victimDirVar   = "WORKSPACE_TEST_DIR"
	victimStateVar = "WORKSPACE_TEST_STATE"
)

// snapshotUntilKilled is the whole of a child process. It prints a line when it is about to write to the store.
func snapshotUntilKilled(dir, state string) {
	w, err := Open(context.Background(), dir, state)
	fmt.Println()
	for i := 0; err == nil; i++ {
		if _, err = w.Snapshot(context.Background()); err == nil {
			err = os.WriteFile(filepath.Join(dir, "counter"), fmt.Append(nil, i), 0o644)
		}
	}
	panic(err)
}

func TestStoreSurvivesProcessesKilledTogether(t *testing.T) {
	f := newRepo(t, numbered(2*looseLimit))
	program, err := os.Executable()
	check(t, err)
	random := rand.New(rand.NewPCG(1, 1))
	rounds := 12
	if testing.Short() {
		rounds = 2
	}
	for range rounds {
		f.state = tempDir(t)
		var victims []*exec.Cmd
		for range 2 {
			cmd := exec.CommandContext(t.Context(), program)
			cmd.Env, cmd.Stderr = append(os.Environ(), victimDirVar+"="+f.dir, victimStateVar+"="+f.state), os.Stderr
			ready, err := cmd.StdoutPipe()
			check(t, err)
			check(t, cmd.Start())
			_, err = ready.Read(make([]byte, 1))
			check(t, err)
			victims = append(victims, cmd)
		}
		time.Sleep(time.Duration(random.IntN(1<<random.IntN(17))) * time.Microsecond)
		for _, cmd := range victims {
			check(t, cmd.Process.Kill())
			_ = cmd.Wait()
			equal(t, "ended by itself", cmd.ProcessState.Exited(), false)
		}
		w := f.open()
		tree := f.snapshot(w)
		f.wantSound(w, tree)
		f.git("add", "-A")
		equal(t, "tree", tree+"\n", f.git("write-tree"))
	}
}

func TestOnlyOldTemporaryFilesAreSwept(t *testing.T) {
	f := newFolder(t, nil)
	w := f.open()
	f.snapshot(w)
	temp := &fixture{t: t, dir: w.recorder.store.tempDir()}
	temp.write(files{"old": "", "in use": ""})
	check(t, os.Chtimes(temp.path("old"), time.Time{}, time.Now().Add(-2*abandonedAfter)))
	f.snapshot(f.open())
	left, err := filepath.Glob(temp.path("*"))
	check(t, err)
	equal(t, "temporary files", left, []string{temp.path("in use")})
}
