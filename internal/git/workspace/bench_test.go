package workspace

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// bigTree is built once for all benchmarks, and removed by TestMain.
var bigTree string

func removeBigTree() {
	if bigTree != "" {
		os.RemoveAll(bigTree)
	}
}

// fill makes a repository of n committed files of about 500 bytes, 50 to a folder. Git's first add is timed here, because
// it is too slow to do twice.
func fill(f *fixture, n int) time.Duration {
	f.git("init", "-q")
	f.write(files{".gitignore": "*.log\nbuild/\n", "build/out": ""})
	for i := range n {
		f.write(files{fmt.Sprintf("p%d/q%d/f%d.go", i/2500, i/50, i): strings.Repeat(fmt.Sprintf("var v%d = true\n", i), 30)})
	}
	time.Sleep(time.Second) // git distrusts files from the second in which it wrote the index
	began := time.Now()
	f.git("add", "-A")
	f.git("write-tree")
	took := time.Since(began)
	f.git("commit", "-qm", "files")
	return took
}

func BenchmarkSmall(b *testing.B) {
	f := newFolder(b, nil)
	benchmarkAll(b, f.dir, fill(f, 100))
}

var bigTreeFirstAdd time.Duration

func Benchmark100k(b *testing.B) {
	if bigTree == "" {
		dir, err := os.MkdirTemp("", "big")
		check(b, err)
		bigTree, bigTreeFirstAdd = dir, fill(&fixture{t: b, dir: dir}, 100_000)
	}
	benchmarkAll(b, bigTree, bigTreeFirstAdd)
}

func benchmarkAll(b *testing.B, dir string, gitFirstAdd time.Duration) {
	state := tempDir(b)
	run := func(name string, body func(*testing.B, *fixture)) {
		b.Run(name, func(b *testing.B) { body(b, &fixture{t: b, dir: dir, state: state}) })
	}
	edits := 0
	edit := func(f *fixture) {
		edits++
		f.write(files{"p0/q0/f0.go": fmt.Sprint(edits)})
	}
	run("first-snapshot", func(b *testing.B, f *fixture) {
		inFreshWorkspaces(b, f, func() { f.state = tempDir(b) }, func(w *Workspace) { f.snapshot(w) })
		b.ReportMetric(float64(gitFirstAdd), "git-ns/op")
	})
	run("first-snapshot-of-second-run", func(b *testing.B, f *fixture) {
		f.snapshot(f.open())
		inFreshWorkspaces(b, f, func() {}, func(w *Workspace) { f.snapshot(w) })
	})
	run("open-and-named", func(b *testing.B, f *fixture) {
		inFreshWorkspaces(b, f, func() {}, func(w *Workspace) {
			_, err := w.Named(b.Context(), "AGENTS.md")
			check(b, err)
		})
	})
	for _, mode := range []string{"watched", "polled"} {
		steady := func(name string, step func(*fixture, *Workspace)) {
			run(mode+"/"+name, func(b *testing.B, f *fixture) {
				f.polling = mode == "polled"
				w := f.open()
				f.snapshot(w)
				for b.Loop() {
					step(f, w)
				}
			})
		}
		steady("touched", func(f *fixture, w *Workspace) {
			if w.Touched() {
				f.t.Fatalf("touched with no change")
			}
		})
		steady("files", func(f *fixture, w *Workspace) {
			_, err := w.Files(f.t.Context())
			check(f.t, err)
		})
		steady("one-changed-file", func(f *fixture, w *Workspace) {
			edit(f)
			f.snapshot(w)
		})
		steady("save-ignored", func(f *fixture, w *Workspace) {
			_, _, err := w.SaveIgnored(f.t.Context())
			check(f.t, err)
		})
		steady("import", func(f *fixture, w *Workspace) {
			edit(f)
			_, err := w.Import(f.t.Context(), "HEAD")
			check(f.t, err)
		})
	}
	run("git/status", func(b *testing.B, f *fixture) {
		for b.Loop() {
			f.git("status", "--porcelain")
		}
	})
	run("git/one-changed-file", func(b *testing.B, f *fixture) {
		for b.Loop() {
			edit(f)
			f.git("add", "-A")
			f.git("write-tree")
		}
	})
}

// inFreshWorkspaces times Open and use, but not prepare or Close.
func inFreshWorkspaces(b *testing.B, f *fixture, prepare func(), use func(*Workspace)) {
	for b.Loop() {
		b.StopTimer()
		prepare()
		b.StartTimer()
		w, err := Open(b.Context(), f.dir, f.state)
		check(b, err)
		use(w)
		b.StopTimer()
		check(b, w.Close())
		b.StartTimer()
	}
}
