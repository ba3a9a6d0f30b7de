package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/lab/bench"
	"github.com/tenon/tenon/internal/lab/bench/actor"
)

const mebibyte = 1 << 20

var sessionModes = []string{"suspend", "pause", "none"}

// stalling is a session script whose second think outlasts any test.
const stalling = `name: stalling
min_actor_memory: 8Mi
steps:
  - {name: one, agent: Writes, think: 1ms, ops: [fill_ram: {key: a, size: 1Mi}, write_disk: {key: f, size: 1Mi}]}
  - {name: two, agent: Waits, think: 1h, ops: [ping: {}]}
`

// newSessionRig has the example scripts in its folder, and a temp folder short enough that sandboxes use it.
func newSessionRig(t *testing.T) (r *rig, temp string) {
	r = newRig(t, map[string]string{"stalling.yaml": stalling})
	r.must(os.CopyFS(r.dir, os.DirFS("../../../examples/sessions")))
	temp, err := os.MkdirTemp("/tmp", "s")
	r.must(err)
	t.Cleanup(func() { os.RemoveAll(temp) })
	r.env = append(r.env, "TMPDIR="+temp)
	return r, temp
}

func (p *process) sessionReport() (report bench.Report) {
	p.rig.Helper()
	p.rig.must(json.Unmarshal([]byte(p.stdout.String()), &report))
	return report
}

func countsOfRows(report bench.Report) map[string]int {
	counts := map[string]int{}
	for _, row := range report.Latency {
		counts[row.Name] = row.Count - row.Failures
	}
	return counts
}

func (r *rig) actorFiles(temp string) []string {
	inState, _ := filepath.Glob(r.state() + "/*")
	inTemp, _ := filepath.Glob(temp + "/*/*")
	return append(inState, inTemp...)
}

func onTmpfs(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC
}

// checkFootprint is for an actor whose arrays and files come to that many bytes.
func (r *rig) checkFootprint(report bench.Report, state int64) {
	r.Helper()
	f := report.Footprint
	resident := state * 3 / 4 // the kernel may drop cached pages that lie idle
	holds := f.PeakAwake.Total >= resident
	switch {
	case report.Mode == "none":
		holds = holds && f.PeakParked == nil && f.SnapshotBytes == 0
	case report.Mode == "pause" || onTmpfs(r.home):
		holds = holds && f.PeakParked.Total >= resident
	default:
		holds = holds && f.SnapshotBytes >= state && f.PeakParked.Private > 0 && f.PeakParked.Cached < state/20
		// The race detector's own memory stays while the actor is parked.
		holds = holds && (detectsRaces() || f.PeakParked.Total < 96*mebibyte/20)
	}
	if !holds {
		r.Errorf("mode %s: got %+v, parked %+v", report.Mode, f, f.PeakParked)
	}
}

func TestASessionScriptPlaysInEachMode(t *testing.T) {
	for _, mode := range sessionModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r, temp := newSessionRig(t)
			p := r.tenon(0, "bench", "session", "small-fix.yaml", "--mode", mode, "--sessions", "2", "--think-scale", "0.01", "--actor-memory", "64Mi", "--json")

			report := p.sessionReport()
			equal(t, "work", report.Kinds, map[actor.Kind]bench.Work{
				"ping": {Ops: 2}, "burn_cpu": {Ops: 2}, "dwell": {Ops: 2}, "ingest": {Ops: 2, Bytes: 4 * mebibyte}, "write_disk": {Ops: 2, Bytes: 8 * mebibyte},
				"read_disk_data": {Ops: 2, Bytes: 4 * mebibyte}, "read_disk_digest": {Ops: 2, Bytes: 8 * mebibyte},
				"fill_ram": {Ops: 2, Bytes: 32 * mebibyte}, "churn_ram": {Ops: 2, Bytes: 8 * mebibyte}, "walk_ram": {Ops: 2, Bytes: 32 * mebibyte},
			})
			rows := map[string]int{"Create": 2, "Step_read_task": 2, "Step_find_fault": 2, "Step_build": 2, "Step_test": 2}
			if park := map[string]string{"suspend": "Suspend", "pause": "Pause"}[mode]; park != "" {
				rows[park], rows["DigestBeforePark"], rows["WakeFirstTouch"], rows["DigestAfterWake"] = 10, 10, 8, 8
			}
			equal(t, "rows", countsOfRows(report), rows)
			equal(t, "seconds", []float64{report.ThinkSeconds, report.BurnSeconds, report.BurnCPUSeconds}, []float64{7, 0.4, 0.8})
			r.checkFootprint(report, 22*mebibyte)
			contains(t, p.stderr.String(), "lap 1 of 1, step 1 of 4, read_task")
			lacks(t, p.stderr.String(), "no memory limit")
			equal(t, "what is left", r.actorFiles(temp), nil)
		})
	}
}

func TestASessionNeedsNoRootInAnySandbox(t *testing.T) {
	for _, level := range []string{"namespaces", "bubblewrap", "landlock"} {
		t.Run(level, func(t *testing.T) {
			t.Parallel()
			r, temp := newSessionRig(t)
			r.env = append(r.env, "TENON_SANDBOX_LEVEL="+level)
			for _, mode := range []string{"suspend", "pause"} {
				p := r.command("bench", "session", "small-fix.yaml", "--mode", mode, "--think-scale", "0.01", "--json")
				if os.Geteuid() == 0 {
					r.must(exec.Command("chown", "-R", "65534:65534", filepath.Dir(filepath.Dir(r.dir)), temp).Run())
					p.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
				}
				report := p.start().exits(0).says("no memory limit").sessionReport()
				equal(t, "wakes and restarts", []int{report.Wakes, report.Restarts}, []int{4, 0})
				r.checkFootprint(report, 22*mebibyte)
			}
		})
	}
}

func TestAWakingActorDoesNotWaitForTheRestOfTheProgram(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.env = append(r.env, "GODEBUG=inittrace=1")
	lacks(t, r.tenon(0, actor.Args(r.dir, true)[1:]...).says("init os @").all(), "init net @", "init regexp", "init go.temporal.io", "init modernc.org/sqlite")
}

func TestOnTmpfsSuspensionSaysThatItFreesNothing(t *testing.T) {
	t.Parallel()
	if !onTmpfs("/dev/shm") {
		t.Skip("/dev/shm is not on tmpfs")
	}
	r, _ := newSessionRig(t)
	state, err := os.MkdirTemp("/dev/shm", "tenon-")
	r.must(err)
	defer os.RemoveAll(state)
	r.env = append(r.env, "TENON_HOME="+state)

	report := r.tenon(0, "bench", "session", "small-fix.yaml", "--think-scale", "0.01", "--json").says("is on tmpfs", "cannot give its memory back").sessionReport()

	contains(t, fmt.Sprint(report.Warnings), "mincore still found 22.0 MiB of a snapshot of 22.0 MiB")
}

// liveBelow lists the processes that descend from one.
func liveBelow(root int) (pids []int) {
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if parent, live := parentIfLive(pid); live {
				children[parent] = append(children[parent], pid)
			}
		}
	}
	pids = children[root]
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}

func parentIfLive(pid int) (parent int, live bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var state string
	_, err := fmt.Sscan(string(stat[strings.LastIndexByte(string(stat), ')')+1:]), &state, &parent)
	return parent, err == nil && state != "Z"
}

func TestNothingOutlivesASessionsDriver(t *testing.T) {
	for name, c := range map[string]struct {
		signal syscall.Signal
		flags  []string
	}{
		"killed with actors suspended": {syscall.SIGKILL, nil},
		"killed with actors paused":    {syscall.SIGKILL, []string{"--mode", "pause"}},
		"killed with no sandbox":       {syscall.SIGKILL, []string{"--mode", "pause", "--sandbox", "off"}},
		"killed with actors awake":     {syscall.SIGKILL, []string{"--mode", "none"}},
		"interrupted":                  {syscall.SIGINT, []string{"--mode", "pause"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, temp := newSessionRig(t)
			p := r.command(append([]string{"bench", "session", "stalling.yaml", "--sessions", "2"}, c.flags...)...).start()
			r.eventually("both actors have done their first step", func() bool {
				written, _ := filepath.Glob(r.state() + "/*/*/files/f")
				return len(written) == 2
			})
			below := liveBelow(p.Process.Pid)
			if files := r.actorFiles(temp); len(below) < 3 || len(files) != 3 {
				t.Fatalf("found the processes %v and the folders %q", below, files)
			}

			r.must(p.Process.Signal(c.signal))

			if c.signal == syscall.SIGINT {
				p.exits(130).says("WakeFirstTouch", "stopped before the end")
				equal(t, "what is left", r.actorFiles(temp), nil)
			}
			for _, pid := range below {
				r.eventually(fmt.Sprint("process ", pid, " has ended"), func() bool { _, live := parentIfLive(pid); return !live })
			}
			equal(t, "what is left", r.actorFiles(temp), nil)
		})
	}
}

func TestAScriptsTextStaysTextInEveryReport(t *testing.T) {
	t.Parallel()
	r, _ := newSessionRig(t)
	r.write("odd.yaml", `{name: odd, min_actor_memory: 1Mi, steps: [{name: "</title><script>%d\e[2J\n", agent: "<img src=x> & more", think: 1ms, ops: [ping: {}]}]}`)

	p := r.tenon(0, "bench", "session", "odd.yaml", "--html", "report.html").says("WakeFirstTouch", "Peak parked", "intact by digest after 1 wake")

	lacks(t, p.all(), "\x1b")
	page := r.read("report.html")
	contains(t, page, "Step_&lt;/title&gt;&lt;script&gt;%d", "&lt;img src=x&gt; &amp; more", `<rect class="parked"`, `<rect class="wake"`, `<path class="cached"`)
	lacks(t, page, "<script", "<img", "\x1b", "http:", "https:", "%!", "NaN")
}

func TestOnATerminalASessionKeepsOneProgressLine(t *testing.T) {
	t.Parallel()
	r, _ := newSessionRig(t)
	term := r.onTerminal("bench session " + r.path("stalling.yaml"))
	lacks(t, term.await("50%: lap 1 of 1, step 2 of 2, two"), "step 1 of 2")
	term.tmux("send-keys", "C-c")
	contains(t, term.await("exit 130"), "Step_one")
}

func TestABadSessionIsRefusedBeforeAnyActorExists(t *testing.T) {
	t.Parallel()
	r, temp := newSessionRig(t)
	r.write("bad.yaml", strings.Replace(stalling, "ping", "pong", 1))
	r.write("vast.yaml", strings.NewReplacer("8Mi", "9000Ti", "1Mi", "4000Ti").Replace(stalling))
	for args, want := range map[string]string{
		"bad.yaml":                                 `bad.yaml:5: step 2 ("two"), op 1: unknown kind "pong"`,
		"missing.yaml":                             "cannot read missing.yaml",
		"vast.yaml":                                "a folder with more room",
		"stalling.yaml --mode sleep":               "suspend, pause or none",
		"stalling.yaml --wake now":                 "implicit or explicit",
		"stalling.yaml --sessions 0":               "--sessions takes 1 to 1000",
		"stalling.yaml --laps 0":                   "--laps takes 1",
		"stalling.yaml --think-scale -1":           "--think-scale takes 0",
		"stalling.yaml --think-scale NaN":          "--think-scale takes 0",
		"stalling.yaml --actor-memory 7Mi":         "7Mi is below the script's min_actor_memory of 8Mi",
		"stalling.yaml --actor-memory 1GB":         "is not a size",
		"stalling.yaml --park-after 1,3":           "names step 3",
		"stalling.yaml --park-after 1 --mode none": "never parks",
		"stalling.yaml --html nowhere/report.html": "there is no folder nowhere",
		"stalling.yaml --html stalling.yaml":       "the script itself",
	} {
		r.tenon(2, append([]string{"bench", "session"}, strings.Fields(args)...)...).says(want)
	}
	equal(t, "what is left", r.actorFiles(temp), nil)
}

func TestTheReferenceSessionHasTheTotalsOfItsSpec(t *testing.T) {
	if sized(0, 1) == 0 {
		t.Skip("it takes minutes; set TENON_TEST_FULL=1")
	}
	file := filepath.Join(filepath.Dir(reference(t)), "coding-session.yaml")
	for _, mode := range sessionModes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r, temp := newSessionRig(t)
			p := r.command("bench", "session", file, "--mode", mode, "--actor-memory", "1Gi", "--json")
			report := p.startFor(3 * patience).exits(0).sessionReport()

			wakes := map[string]int{"suspend": 20, "pause": 20}[mode]
			equal(t, "counts", []int{report.Steps, report.Ops, report.Wakes, countsOfRows(report)["WakeFirstTouch"], report.Restarts}, []int{20, 44, wakes, wakes, 0})
			equal(t, "seconds", []float64{report.ThinkSeconds, report.BurnSeconds, report.BurnCPUSeconds}, []float64{69, 22.7, 40.4})
			equal(t, "work", report.Kinds, map[actor.Kind]bench.Work{
				"ingest": {Ops: 5, Bytes: 51_052_544}, "write_disk": {Ops: 8, Bytes: 88_342_528},
				"read_disk_digest": {Ops: 6, Bytes: 73_400_320}, "read_disk_data": {Ops: 2, Bytes: 41_943_040},
				"fill_ram": {Ops: 2, Bytes: 100_663_296}, "churn_ram": {Ops: 3, Bytes: 50_331_648}, "walk_ram": {Ops: 2, Bytes: 67_108_864},
				"burn_cpu": {Ops: 14}, "ping": {Ops: 2},
			})
			f := report.Footprint
			equal(t, "bytes", []int64{report.DeclaredRAMBytes, report.DeclaredFileBytes, f.PeakFileBytes}, []int64{96 * mebibyte, 103_284_736, 80.5 * mebibyte})
			r.checkFootprint(report, 176.5*mebibyte)
			equal(t, "what is left", r.actorFiles(temp), nil)
			t.Logf("%.1f s, %.1f CPU-seconds; %+v; awake %+v; parked %+v", report.WallSeconds, report.CPUSeconds, report.Latency[0], f.PeakAwake, f.PeakParked)
		})
	}
}
