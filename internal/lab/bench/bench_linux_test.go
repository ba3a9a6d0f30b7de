package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
	"github.com/tenon/tenon/internal/sandbox"
)

const twoSteps = `
name: two
min_actor_memory: 9Mi
steps:
  - {name: one, agent: Writes, think: 1ms, ops: [fill_ram: {key: a, size: 8Mi}, write_disk: {key: f, size: 64Ki}]}
  - {name: two, agent: Writes more, think: 1ms, ops: [walk_ram: {key: a}, write_disk: {key: g, size: 1Ki}]}
`

// trial is a benchmark that a test can meddle with.
type trial struct {
	*testing.T
	Options
	state string
	// between is called before each think of step 2, with the actor's folder.
	between   func(dir string)
	onWarning func(dir string)
}

func newTrial(t *testing.T, mode string) *trial {
	s, err := script.Parse("two", twoSteps)
	tr := &trial{T: t, Options: Options{Script: s, Mode: mode, Wake: Implicit, Sessions: 1, Laps: 1, ActorMemory: 1 << 30}, state: t.TempDir()}
	tr.must(errors.Join(err, tr.Check()))
	return tr
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func (t *trial) call(hook func(dir string)) {
	if found, _ := filepath.Glob(filepath.Join(t.state, "*", "*", "files")); hook != nil && len(found) > 0 {
		hook(filepath.Dir(found[0]))
	}
}

func (t *trial) run() (*Report, error) {
	confiner, err := sandbox.Plan(t.Context(), sandbox.Options{Environ: os.Environ(), Toolchains: ecosystem.Toolchains(), Paths: config.Paths{State: t.state}, Settings: config.Sandbox{Network: "off"}})
	if errors.Is(err, sandbox.ErrUnavailable) && os.Getenv("CI") != "true" {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), t.Options, Host{Confiner: confiner, StateDir: t.state, Warn: func(string) { t.call(t.onWarning) }, Progress: func(at Progress) {
		if at.Step == 2 {
			t.call(t.between)
		}
	}})
	if left, _ := os.ReadDir(t.state); len(left) > 0 {
		t.Errorf("%v was left behind", left)
	}
	return report, err
}

// wantRows takes rows as NAME COUNT/FAILURES, and checks too that the benchmark ended with that error, or none.
func (t *trial) wantRows(wantErr string, rows ...string) *Report {
	t.Helper()
	report, err := t.run()
	if report == nil || (err == nil) != (wantErr == "") || !strings.Contains(report.Error, wantErr) {
		t.Fatalf("got %v, want %q", err, wantErr)
	}
	var got []string
	for _, row := range report.Latency {
		got = append(got, fmt.Sprintf("%s %d/%d", row.Name, row.Count, row.Failures))
	}
	for _, row := range rows {
		if !slices.Contains(got, row) {
			t.Errorf("%q is not among %q", row, got)
		}
	}
	return report
}

func flipByte(path string, at int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data[at] ^= 1
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		_, err = f.WriteAt(data[at:at+1], int64(at))
	}
	return errors.Join(err, f.Close())
}

func TestStateThatChangesWhileParkedFailsTheBenchmark(t *testing.T) {
	for name, c := range map[string]struct {
		mode, want string
		spoil      func(dir string) error
	}{
		"a bit of an array": {Suspend, "array a", func(dir string) error { return flipByte(dir+"/arrays/a", 5<<20+1) }},
		"a cursor":          {Suspend, "array a", func(dir string) error { return flipByte(dir+"/arrays/a", 8<<20) }},
		"a lost array":      {Suspend, "array a", func(dir string) error { return os.Remove(dir + "/arrays/a") }},
		"a bit of a file":   {Pause, "file f", func(dir string) error { return flipByte(dir+"/files/f", 99) }},
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, c.mode)
			tr.between = func(dir string) { tr.must(c.spoil(dir)) }
			tr.wantRows("changed while it was parked: "+c.want, "DigestAfterWake 2/1", "Create 1/0")
		})
	}
}

func TestAParkedActorIsStoppedOrHasNoProcess(t *testing.T) {
	for mode, want := range map[string][]string{Suspend: {""}, Pause: {"T"}, None: {"S", "R"}} {
		tr, state := newTrial(t, mode), "not seen"
		tr.between = func(dir string) { state = statusOf(actor.Find(dir)).word("State") }
		tr.wantRows("")
		if !slices.Contains(want, state) {
			t.Errorf("%s: the actor's state is %q, want %q", mode, state, want)
		}
	}
}

func TestAnActorHasNoPrivilegesAndNoNetwork(t *testing.T) {
	tr := newTrial(t, None)
	var privileges, network string
	tr.between = func(dir string) {
		privileges = statusOf(actor.Find(dir)).word("NoNewPrivs")
		network, _ = os.Readlink(fmt.Sprintf("/proc/%d/ns/net", actor.Find(dir)))
	}
	own, _ := os.Readlink("/proc/self/ns/net")
	if report := tr.wantRows(""); privileges != "1" || network == own && report.Sandbox != sandbox.Landlock {
		t.Errorf("NoNewPrivs is %q and the network %q", privileges, network)
	}
}

func TestPagesThatAreStillCachedAreCountedThoughNothingMapsThem(t *testing.T) {
	tr := newTrial(t, Suspend)
	tr.between = func(dir string) {
		_, err := os.ReadFile(dir + "/arrays/a")
		tr.must(err)
	}
	report := tr.wantRows("")
	if parked := report.Footprint.PeakParked; parked.Cached < 8<<20 || !strings.Contains(fmt.Sprint(report.Warnings), "did not give the memory back") {
		t.Errorf("got %+v and %q", parked, report.Warnings)
	}
}

func TestAVanishedActorIsReplacedAndTheLapStartsOver(t *testing.T) {
	tr := newTrial(t, Pause)
	tr.between = func(dir string) {
		_, err := signal(dir, syscall.SIGKILL)
		tr.must(err)
		tr.between = nil
	}
	if report := tr.wantRows("", "Create 2/0", "WakeFirstTouch 4/1", "Step_one 2/0", "Step_two 1/0"); report.Restarts != 1 {
		t.Errorf("got %d restarts", report.Restarts)
	}
}

func TestAFailedStepIsRetriedWhole(t *testing.T) {
	block := func(dir string) { _ = os.Mkdir(dir+"/files/g", 0o700) }

	once := newTrial(t, None)
	once.between, once.onWarning = block, func(dir string) { os.Remove(dir + "/files/g") }
	if report := once.wantRows("", "Create 1/0", "Step_two 2/1"); report.Kinds[actor.WalkRAM].Ops != 2 {
		t.Errorf("got %+v", report.Kinds)
	}

	thrice := newTrial(t, None)
	thrice.between = func(dir string) { block(dir); thrice.between = nil }
	thrice.wantRows("", "Create 2/0", "Step_one 2/0", "Step_two 4/3")

	always := newTrial(t, None)
	always.between = block
	always.wantRows(`3 actors in a row failed: step 2 ("two"): op 2 (write_disk)`, "Create 3/0", "Step_two 9/9")
}

func TestAnActorThatCannotBeParkedIsNeverTimedWaking(t *testing.T) {
	tr := newTrial(t, Suspend)
	tr.ParkAfter = []int{2}
	tr.between = func(dir string) {
		tr.must(os.Symlink("nowhere", dir+"/arrays/broken"))
	}
	tr.wantRows("3 actors in a row failed", "WakeFirstTouch 3/0")
}

func TestWakesAreTimedOnlyAfterAPark(t *testing.T) {
	tr := newTrial(t, Suspend)
	tr.Laps, tr.ParkAfter, tr.Wake = 3, []int{2}, Explicit
	tr.wantRows("", "Create 1/0", "Suspend 4/0", "Resume 3/0", "WakeFirstTouch 3/0", "Step_two 3/0")
}

func TestAnActorIsHeldToItsMemoryLimit(t *testing.T) {
	tr := newTrial(t, None)
	tr.Script.Steps[0].Ops[0].Size, tr.ActorMemory = 64<<20, 64<<20 // far above an empty actor, even with the race detector
	tr.wantRows("more than --actor-memory 64Mi", "Create 1/0", "Step_one 1/1")
}

func TestAnAbandonedFolderIsRemovedAndOneInUseIsNot(t *testing.T) {
	state, longAgo := t.TempDir(), time.Now().Add(-time.Hour)
	var yards [2]*actorFolder
	for i := range yards {
		y, err := openActorFolder(state)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = y.close() })
		yards[i] = y
	}
	for _, y := range yards {
		_ = os.Chtimes(y.lock.Path(), longAgo, longAgo)
	}
	_ = yards[0].lock.Unlock()
	removeAbandoned(state)
	if left, _ := filepath.Glob(state + "/*"); !slices.Equal(left, []string{yards[1].dir}) {
		t.Errorf("left %q", left)
	}
}
